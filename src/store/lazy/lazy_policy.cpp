#include "store/lazy/lazy_policy.hpp"

#include <ranges>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool is_lazy_by_environment() {
    const std::string value = environment_variable(kLazyVariable).value_or("1");
    if (!is_one_of(to_lower(value), {"0", "false", "no", "off", "1", "true", "yes", "on"})) {
        throw Error::bad_input("{} is '{}'", kLazyVariable, value).with_hint("set it to 0 or 1");
    }
    return is_one_of(to_lower(value), {"1", "true", "yes", "on"});
}

/// The same blob from another repository may not trust the same index.
std::string key_of(const Layer& layer) {
    return layer.blob.digest.hex() + layer.diff_id.hex() + layer.home->name();
}

}  // namespace

LazyPolicy::LazyPolicy() : is_on_(is_lazy_by_environment()) {}

std::vector<RepositoryName> LazyPolicy::named_repositories() {
    const std::string list = environment_variable(kIndexesVariable).value_or("");
    return in_context(kIndexesVariable, [&] {
        return transformed(split_fields(replace_all(list, ",", " ")), RepositoryName::parse);
    });
}

void LazyPolicy::trust(RepositoryPtr repository) {
    const std::scoped_lock lock(mutex_);
    if (repository->is_registry()) {
        std::erase_if(trusted_,
                      [&](const auto& each) { return each->name() == repository->name(); });
        trusted_.insert(trusted_.begin(), std::move(repository));
    }
}

std::vector<RepositoryPtr> LazyPolicy::trusted_for(const std::vector<Layer>& layers) const {
    if (!takes_shared_) {
        return {};
    }
    const std::scoped_lock lock(mutex_);
    std::vector<RepositoryPtr> all = trusted_;
    for (const Layer& layer : std::views::reverse(layers)) {
        if (layer.home->is_registry() && !contains(all, layer.home->name(), &Repository::name)) {
            all.push_back(layer.home);
        }
    }
    return all;
}

std::optional<LazySource> LazyPolicy::recall(const Layer& layer) const {
    const std::scoped_lock lock(mutex_);
    const auto found = known_.find(key_of(layer));
    return found == known_.end() ? std::nullopt : std::optional(found->second);
}

void LazyPolicy::remember(const LazySource& source) {
    const std::scoped_lock lock(mutex_);
    known_.insert_or_assign(key_of(source.layer), source);
}

bool LazyPolicy::is_news(const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    return told_.insert(reason).second;
}

}  // namespace graft
