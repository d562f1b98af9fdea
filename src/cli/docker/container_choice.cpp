#include "cli/docker/container_choice.hpp"

#include <array>

#include "cli/container_names.hpp"
#include "cli/docker/documents.hpp"
#include "cli/flags/values.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// A record has whole seconds, and a script makes several containers in one.
using Birth = std::pair<UnixTime, fs::file_time_type>;

Birth birth_of(const Container& container) {
    return {container.record().created,
            Store::catalog_of_container(container.directory()).written()};
}

bool pattern_finds(const std::string& pattern, const std::string& text) {
    return in_context("--filter", [&] { return Pattern(pattern); }).last_match(text).has_value();
}

bool is_from(const std::string& image, const Container& container) {
    const Catalog catalog = Store::catalog_in(Store::default_home());
    const std::string& own = container.record().image;
    return own == image || own == image + ":latest" || own + ":latest" == image ||
           contains(catalog.find_by_name_or_id(image), container.image_entry().digest,
                    &CatalogEntry::digest);
}

bool fits(const Container& container, std::string_view key, const std::string& value) {
    const ContainerRecord& record = container.record();
    if (key == "name") {  // Docker's names start with a slash
        return pattern_finds(value, record.name) || pattern_finds(value, "/" + record.name);
    }
    if (key == "id") {
        return container.id().starts_with(value);
    }
    if (key == "status") {
        return state_of(container) == value;
    }
    if (key == "exited") {
        return container.exit_status() == static_cast<int>(parse_count(value, 0, INT32_MAX));
    }
    if (key == "ancestor") {
        return is_from(value, container);
    }
    if (key == "network") {
        return network_mode_of(record) == value;
    }
    if (key == "volume") {
        return std::ranges::any_of(record.volumes, [&](const Volume& volume) {
            return volume.name == value || volume.host == value || volume.target.str() == value;
        });
    }
    const Birth other = birth_of(find_container(value));
    return key == "before" ? birth_of(container) < other : birth_of(container) > other;
}

constexpr std::array kPlainKeys{"name",    "id",     "status", "exited", "ancestor",
                                "network", "volume", "before", "since"};

/// A mistyped value would otherwise pass for a filter that nothing fits.
void require_valid(const Filters& filters) {
    const std::vector<std::string_view> states{"created",    "running",  "exited", "paused",
                                               "restarting", "removing", "dead"};
    for (const std::string& state : filters.values("status")) {
        if (!contains(states, state)) {
            throw Error::bad_input("'{}' is not a container's state", state)
                .with_hint(suggest(state, states));
        }
    }
    for (const std::string& status : filters.values("exited")) {
        parse_count(status, 0, INT32_MAX);
    }
}

}  // namespace

ContainerChoice::ContainerChoice(CommandLine& line)
    : filters_(line, "-f,--filter KEY=VALUE",
               "By name, id, status, exited, label, ancestor, network, volume, before or since",
               concatenated(std::vector<std::string_view>{"label"}, kPlainKeys)) {
    line.flag("-a,--all", "Also those that have stopped", takes_all_);
    line.flag("-n,--last N", "The N newest, in any state", [this](const std::string& text) {
        if (text != "-1" && text != "0") {
            most_ = parse_count(text, 1, INT32_MAX);
        }
    });
    line.flag("-l,--latest", "The newest, in any state", takes_latest_);
}

std::vector<Container> ContainerChoice::list() const {
    in_context("--filter", [&] { require_valid(filters_); });
    const bool takes_ended = takes_all_ || takes_latest_ || most_ || filters_.has("status");
    std::multimap<Birth, Container, std::greater<>> by_age;
    for (const Container& container : Container::list(Store::default_home())) {
        const auto meets = [&](const char* key) {
            return filters_.admit(
                key, [&](const std::string& value) { return fits(container, key, value); });
        };
        if ((takes_ended || container.process()) && std::ranges::all_of(kPlainKeys, meets) &&
            filters_.admit_labels(container.record().labels)) {
            by_age.emplace(birth_of(container), container);
        }
    }
    auto chosen = transformed(by_age, [](const auto& each) { return each.second; });
    const std::size_t count = std::min(chosen.size(), most_.value_or(takes_latest_ ? 1 : SIZE_MAX));
    chosen.erase(chosen.begin() + static_cast<std::ptrdiff_t>(count), chosen.end());
    return chosen;
}

}  // namespace graft
