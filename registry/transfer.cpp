#include "registry/transfer.hpp"

#include <algorithm>
#include <set>

#include "support/http/retry.hpp"
#include "support/limits.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// `members` holds the manifests copied so far, since nested indexes may share them.
void copy_below(const Manifest& manifest, Repository& source, Repository& destination,
                std::set<Digest>& members, Reporter& reporter) {
    constexpr std::size_t kMaxMembers = 1000;
    for (const Descriptor& descriptor : manifest.members()) {
        if (members.insert(descriptor.digest).second) {
            in_context(source.name(), [&] {
                require_count_within(members.size(), kMaxMembers, "manifests in one index");
            });
            const Manifest member = source.manifest({.digest = descriptor.digest});
            copy_below(member, source, destination, members, reporter);
            destination.put_member(member);
        }
    }
    const std::vector<Descriptor> blobs = manifest.blobs();
    LayerTally tally(reporter);
    parallel_for(blobs.size(), kParallelTransfers,
                 [&](std::size_t i) { copy_blob(blobs[i], source, destination, tally); });
    tally.finish();
}

}  // namespace

Placement place_without_transfer(const Descriptor& blob, const Repository& home,
                                 Repository& destination, LayerTally& tally) {
    if (destination.has_blob(blob)) {
        return Placement::Present;
    }
    if (!destination.mount_blob(blob, home)) {
        return Placement::Absent;
    }
    if (destination.is_registry()) {  // the store only notes where the blob is
        tally.count(blob, "mounted from " + home.name());
    }
    return Placement::Mounted;
}

void count_as_sent(const Descriptor& blob, const Repository& destination, LayerTally& tally) {
    tally.count(blob, destination.is_registry() ? "uploaded" : "saved");
}

void send_blob(const Descriptor& blob, const Opener& content, Repository& destination,
               LayerTally& tally) {
    with_refetches(tally.reporter(), [&] {
        destination.put_blob(blob, [&] {
            return tally.track(content(), blob, destination.is_registry() ? "upload" : "save");
        });
    });
    count_as_sent(blob, destination, tally);
}

void copy_blob(const Descriptor& blob, Repository& home, Repository& destination,
               LayerTally& tally) {
    if (place_without_transfer(blob, home, destination, tally) == Placement::Absent) {
        send_blob(blob, [&] { return home.open_blob(blob); }, destination, tally);
    }
}

void push_blobs(const Image& image, Repository& destination, Reporter& reporter) {
    const std::vector<Descriptor> blobs = image.manifest.blobs();
    LayerTally tally(reporter, "", blobs);
    parallel_for(blobs.size(), kParallelTransfers, [&](std::size_t i) {
        const Descriptor& blob = blobs[i];
        const auto layer = std::ranges::find_if(
            image.layers, [&](const Layer& each) { return each.blob.digest == blob.digest; });
        if (layer != image.layers.end()) {
            copy_blob(blob, *layer->home, destination, tally);
        } else {
            destination.put_bytes(blob.media_type, image.config.bytes());
        }
        tally.settle(blob);
    });
    tally.finish();
}

void put_image(const Image& image, const std::string& tag, Repository& destination,
               Reporter& reporter) {
    try {
        destination.put_manifest(image.manifest, tag);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::NotFound) {
            throw;
        }
        reporter.note("{} has dropped some blobs, which are sent again", destination.name());
        push_blobs(image, destination, reporter);
        destination.put_manifest(image.manifest, tag);
    }
}

void copy_contents(const Manifest& manifest, Repository& source, Repository& destination,
                   Reporter& reporter) {
    std::set<Digest> members;
    copy_below(manifest, source, destination, members, reporter);
}

}  // namespace graft
