#include "publish/rollback.hpp"

#include <algorithm>
#include <ranges>

#include "publish/tags/publication.hpp"
#include "publish/tags/tag_record.hpp"
#include "publish/verdict_referrer.hpp"
#include "registry/referrers.hpp"

namespace graft {
namespace {

/// The latest comes first. A history also knows the images that were published before any record.
std::vector<Digest> good_before(const Digest& holder, const TagRecord& record,
                                const RollbackRequest& request) {
    if (!request.history) {
        return record.image == holder || !contains(record.earlier, holder)
                   ? concatenated(std::vector{record.image}, record.earlier)
                   : std::vector(std::ranges::find(record.earlier, holder), record.earlier.end());
    }
    std::vector<Digest> images;
    std::set<Digest> judged;
    const std::vector<History::Summary> nights = request.history->summaries();
    for (const History::Summary& night : std::views::reverse(nights)) {
        const auto digest = Digest::try_parse(cut_last(night.origin.image, "@").after);
        if (digest == holder) {
            images.clear();  // what came after it is no way back
        }
        if (digest && judged.insert(*digest).second && night.is_good()) {
            images.push_back(*digest);
        }
    }
    return images;
}

/// An image with no verdict is as good as can be known, if the tag's own image has none either. One
/// that regressed and had the tag all the same was accepted.
bool may_take_the_tag(const Digest& image, const Digest& holder, const TagRecord& record,
                      Repository& repository) {
    const Standing standing = standing_of(find_referrers(image, repository));
    return standing == Standing::Passed ||
           (standing == Standing::Regressed && contains(record.earlier, image)) ||
           (standing == Standing::Unchecked &&
            standing_of(find_referrers(holder, repository)) == Standing::Unchecked);
}

Manifest choose_target(const Digest& holder, const TagRecord& record,
                       const RollbackRequest& request, Repository& repository) {
    if (request.to) {
        Manifest wanted = repository.manifest(*request.to);
        if (wanted.digest() == holder) {
            throw Error::bad_input("the tag '{}' names that image already", request.tag)
                .with_hint("'graft tags {}' lists the others", repository.name());
        }
        if (!request.force && !may_take_the_tag(wanted.digest(), holder, record, repository)) {
            throw Error::failed("{} is not known to have passed its checks without a regression",
                                wanted.digest().brief())
                .with_hint("choose another, or add --force");
        }
        return wanted;
    }
    for (const Digest& image : good_before(holder, record, request)) {
        if (image == holder || image == Digest() || contains(record.barred, image)) {
            continue;
        }
        if (auto manifest = repository.find_manifest({.digest = image});
            manifest && may_take_the_tag(image, holder, record, repository)) {
            return *std::move(manifest);
        }
    }
    throw Error::not_found("no good image from before {} is known, and still in the repository",
                           holder.brief())
        .with_hint("name one with --to; 'graft tags {}' lists them", repository.name());
}

}  // namespace

Rollback roll_back(const RollbackRequest& request, Workspace& workspace) {
    const RepositoryPtr repository = workspace.open(request.repository);
    const Digest holder = repository->manifest({.tag = request.tag}).digest();
    const TagRecordSlot slot(request.tag, repository, workspace.store());
    const TagRecord record = slot.read().value_or(TagRecord());
    const Manifest target = choose_target(holder, record, request, *repository);
    repository->prove_writable();

    TagRecord moved = record.after_move(holder, target.digest(), now_in_milliseconds());
    const auto position = std::ranges::find(record.earlier, target.digest());
    const std::vector passed(record.earlier.begin(),
                             position == record.earlier.end() ? record.earlier.begin() : position);
    for (const Digest& image : concatenated(std::vector{holder}, passed)) {
        const auto manifest = repository->find_manifest({.digest = image});
        for (const Digest& bar : {image, manifest && !manifest->is_index()
                                             ? digest_of_inputs(load_image(repository, *manifest))
                                             : image}) {
            if (!contains(moved.barred, bar)) {
                moved.barred.push_back(bar);
            }
        }
    }
    // The bar comes first, so that a publish which is under way cannot miss it.
    in_context("recording the rollback", [&] { slot.write(moved); });
    repository->put_manifest(target, request.tag);
    record_publication(target, {request.tag}, *repository, workspace.reporter());
    return {.from = holder, .to = target.digest()};
}

}  // namespace graft
