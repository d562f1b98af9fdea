#include "registry/repository.hpp"

#include "support/error.hpp"

namespace graft {

Manifest Repository::manifest(const Selector& selector) {
    if (auto found = find_manifest(selector)) {
        return *std::move(found);
    }
    throw Error::not_found("the image {}{} was not found", name(),
                           selector.empty() ? ":latest" : selector.suffix())
        .with_hint("check its name and tag");
}

std::optional<Digest> Repository::resolve_tag(const std::string& tag) {
    const auto found = find_manifest({.tag = tag});
    return found ? std::optional(found->digest()) : std::nullopt;
}

Descriptor Repository::put_bytes(std::string_view media_type, const std::string& bytes) {
    Descriptor blob = Descriptor::of(media_type, bytes);
    if (!has_blob(blob)) {
        put_blob(blob, string_opener(bytes));
    }
    return blob;
}

}  // namespace graft
