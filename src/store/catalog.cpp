#include "store/catalog.hpp"

#include <algorithm>
#include <tuple>

#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Texts = std::map<std::string, std::string>;

CatalogEntry decode(const Json& json) {
    CatalogEntry entry{.name = RepositoryName::parse(json.at("name").get<std::string>()),
                       .tag = json.at("tag").get<std::string>(),
                       .digest = json.at("digest").get<Digest>()};
    for (const auto& [digest, place] : json.at("borrowed").get<Texts>()) {
        entry.borrowed.emplace(Digest::parse(digest), Location::parse(place).place);
    }
    return entry;
}

Json encode(const CatalogEntry& entry) {
    Texts borrowed;
    for (const auto& [digest, place] : entry.borrowed) {
        borrowed[digest.str()] = to_string(place);
    }
    return {{"name", entry.name.str()},
            {"tag", entry.tag},
            {"digest", entry.digest},
            {"borrowed", borrowed}};
}

/// Sorts the entries, and drops those without a tag unless they are an image's only name.
void tidy(std::vector<CatalogEntry>& entries) {
    std::ranges::sort(entries, {}, [](const CatalogEntry& entry) {
        return std::tuple(entry.name.familiar(), entry.tag.empty(), entry.tag, entry.digest);
    });
    std::vector<CatalogEntry> kept;
    for (CatalogEntry& entry : entries) {
        const auto same_image = [&](const CatalogEntry& other) {
            return other.matches(entry.name, {.digest = entry.digest});
        };
        if (!entry.tag.empty() || std::ranges::none_of(kept, same_image)) {
            kept.push_back(std::move(entry));
        }
    }
    entries = std::move(kept);
}

}  // namespace

bool CatalogEntry::matches(const RepositoryName& wanted, const Selector& selector) const {
    return name == wanted &&
           (selector.digest ? digest == *selector.digest : tag == selector.tag_or_latest());
}

std::vector<CatalogEntry> Catalog::entries() const {
    const std::string text = read_file_if_present(file_).value_or(R"({"images": []})");
    return decode_json(text, file_.native(), ErrorKind::Damaged,
                       [](const Json& json) { return transformed(json.at("images"), decode); });
}

std::optional<CatalogEntry> Catalog::find(const RepositoryName& name,
                                          const Selector& selector) const {
    return find_by(entries(), true,
                   [&](const auto& entry) { return entry.matches(name, selector); });
}

void Catalog::add(const CatalogEntry& added) const {
    update([&](std::vector<CatalogEntry>& entries) {
        for (CatalogEntry& entry : entries) {
            if (entry.name == added.name && entry.tag == added.tag) {
                entry.tag.clear();
            }
        }
        entries.push_back(added);
    });
}

std::vector<CatalogEntry> Catalog::remove(const std::vector<Reference>& names) const {
    std::vector<CatalogEntry> removed;
    update([&](std::vector<CatalogEntry>& entries) {
        for (const Reference& name : names) {
            const auto matches = [&](const CatalogEntry& entry) {
                return entry.matches(name.repository, name.selector);
            };
            append(removed, filtered(entries, matches));
            std::erase_if(entries, matches);
            if (std::ranges::none_of(removed, matches)) {
                throw Error(
                    ErrorKind::NotFound,
                    "the store has no image " + name.repository.familiar() + name.selector.suffix(),
                    "'graft images' lists those that it has");
            }
        }
    });
    return removed;
}

void Catalog::update(const std::function<void(std::vector<CatalogEntry>&)>& change) const {
    const FileLock lock(file_.parent_path(), FileLock::Mode::Exclusive);
    std::vector<CatalogEntry> changed = entries();
    change(changed);
    tidy(changed);
    replace_file(file_, pretty_json({{"images", transformed(changed, encode)}}),
                 Durability::Synced);
}

}  // namespace graft
