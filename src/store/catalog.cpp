#include "store/catalog.hpp"

#include <algorithm>
#include <tuple>

#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Texts = std::map<std::string, std::string>;

CatalogEntry decode(const Json& json) {
    CatalogEntry entry{.name = RepositoryName::parse(json.at("name").get<std::string>()),
                       .tag = json.at("tag").get<std::string>(),
                       .digest = json.at("digest").get<Digest>(),
                       .index = optional_member<std::optional<Digest>>(json, "index"),
                       .is_pinned = optional_member<bool>(json, "pinned"),
                       .added = optional_member<UnixTime>(json, "added")};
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
    Json json = {{"name", entry.name.str()}, {"tag", entry.tag},          {"digest", entry.digest},
                 {"borrowed", borrowed},     {"pinned", entry.is_pinned}, {"added", entry.added}};
    set_if_given(json, "index", entry.index);
    return json;
}

/// Sorts the entries, and drops those without a tag unless they are an image's only name.
void tidy(std::vector<CatalogEntry>& entries) {
    std::ranges::sort(entries, {}, [](const CatalogEntry& entry) {
        return std::tuple(entry.name.familiar(), entry.tag.empty(), entry.tag, entry.digest,
                          !entry.is_pinned, -entry.added);
    });
    std::vector<CatalogEntry> kept;
    for (CatalogEntry& entry : entries) {
        const auto same_image = [&](const CatalogEntry& other) {
            return other.matches(entry.name, {.digest = entry.index.value_or(entry.digest)});
        };
        if (!entry.tag.empty() || std::ranges::none_of(kept, same_image)) {
            kept.push_back(std::move(entry));
        }
    }
    entries = std::move(kept);
}

}  // namespace

Reference CatalogEntry::reference() const {
    return {.repository = name,
            .selector = tag.empty() ? Selector{.digest = digest} : Selector{.tag = tag}};
}

bool CatalogEntry::matches(const RepositoryName& wanted, const Selector& selector) const {
    return name == wanted &&
           (selector.digest ? digest == selector.digest || index == selector.digest
                            : tag == selector.tag_or_latest());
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

std::vector<CatalogEntry> Catalog::find_by_name_or_id(std::string_view text) const {
    consume_prefix(text, "local:");
    std::vector<CatalogEntry> named;
    if (!text.starts_with("sha256:") && !Digest::try_parse_hex(text)) {
        const Reference name = Reference::parse(text);
        named = filtered(entries(), [&](const CatalogEntry& entry) {
            return entry.matches(name.repository, name.selector);
        });
    }
    return named.empty() ? find_by_id(text) : named;
}

std::vector<CatalogEntry> Catalog::find_by_id(std::string_view text) const {
    constexpr std::size_t kShortestId = 6;
    consume_prefix(text, "sha256:");
    if (text.size() < kShortestId || !is_lower_hex(text)) {
        return {};
    }
    auto found = filtered(
        entries(), [&](const CatalogEntry& entry) { return entry.digest.hex().starts_with(text); });
    if (set_of(found, &CatalogEntry::digest).size() > 1) {
        throw Error::bad_input("several images have an id that starts with {}", text);
    }
    return found;
}

fs::file_time_type Catalog::written() const {
    std::error_code absent;
    return fs::last_write_time(file_, absent);
}

void Catalog::add(const CatalogEntry& added) const {
    update([&](std::vector<CatalogEntry>& entries) {
        for (CatalogEntry& entry : entries) {
            if (entry.name == added.name && entry.tag == added.tag) {
                entry.tag.clear();
            }
        }
        entries.emplace_back(added).added = now();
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

void Catalog::remove_untagged(const std::vector<CatalogEntry>& unwanted) const {
    update([&](std::vector<CatalogEntry>& entries) {
        for (const CatalogEntry& each : unwanted) {
            std::erase_if(entries, [&](const CatalogEntry& entry) {
                return entry.tag.empty() && (each.is_pinned || !entry.is_pinned) &&
                       entry.matches(each.name, {.digest = each.digest});
            });
        }
    });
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
