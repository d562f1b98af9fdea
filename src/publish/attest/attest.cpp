#include "publish/attest/attest.hpp"

#include <algorithm>

#include "registry/referrers.hpp"
#include "store/image_files.hpp"
#include "store/shared_indexes.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

/// Tells graft's documents from another tool's of the same type.
constexpr const char* kMadeBy = "graft.version";

std::string sbom_from_indexes(const std::string& name, const Image& image, bool may_fetch,
                              Workspace& workspace) {
    const auto is_indexed = [&](const Layer& layer) {
        return workspace.store().indexes().digest_of(layer.diff_id).has_value();
    };
    if (!(may_fetch ? gather_indexes(image, workspace)
                    : std::ranges::all_of(image.layers, is_indexed))) {
        throw Error::failed("its layers have no indexes, and are not downloaded just for this");
    }
    return cyclonedx_sbom(name, image.digest(), ImageFiles(image.layers, workspace).view());
}

}  // namespace

void attest(const Image& image, const Builder& builder, bool may_fetch_indexes,
            Repository& repository, Workspace& workspace) {
    if (!repository.is_registry()) {
        return;
    }
    std::optional<std::vector<Descriptor>> present;
    const auto add = [&](std::string_view what, Attachable document,
                         const std::function<std::string()>& make) {
        const auto is_same = [&](const Descriptor& referrer) {
            return referrer.artifact_type == document.type &&
                   referrer.annotations.contains(kMadeBy);
        };
        try {
            if (!present) {
                present = find_referrers(image.digest(), repository);
            }
            if (std::ranges::none_of(*present, is_same)) {
                document.content = make();
                document.annotations[kMadeBy] = own_version();
                attach(document, image.manifest, repository);
                workspace.reporter().note("attached the {}", what);
            }
        } catch (const Error& error) {
            workspace.reporter().warn("cannot attach the {}: {}", what, error.what());
        }
    };
    add("provenance",
        {.type = "application/vnd.in-toto+json",
         .annotations = {{"in-toto.io/predicate-type", kSlsaPredicateType}}},
        [&] { return slsa_provenance(repository.name(), image, builder); });
    add("SBOM", {.type = "application/vnd.cyclonedx+json"},
        [&] { return sbom_from_indexes(repository.name(), image, may_fetch_indexes, workspace); });
}

}  // namespace graft
