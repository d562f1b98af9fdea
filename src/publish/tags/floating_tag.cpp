#include "publish/tags/floating_tag.hpp"

#include <fmt/core.h>

#include "registry/transfer.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

FloatingTag::FloatingTag(std::string name, TagClaim ours, bool is_recorded, const CommitUrls& urls,
                         RepositoryPtr repository, Workspace& workspace)
    : name_(std::move(name)),
      ours_(std::move(ours)),
      is_recorded_(is_recorded),
      urls_(&urls),
      repository_(std::move(repository)),
      workspace_(&workspace),
      slot_(name_, repository_, workspace.store()),
      newest_(ours_) {
    look();
    if (holder_ && holder_ != ours_.image) {
        consider(*holder_);
    }
    first_record_ = record_;
    first_holder_ = holder_;
}

bool FloatingTag::settle(const Image& ours, bool renews_record) {
    constexpr int kMostRounds = 8;
    bool must_write = holder_ != newest_.image;
    const bool has_written = renews_record && holder_ == ours_.image && update_record();
    for (int round = 0; must_write || has_written || round > 0; ++round) {
        if (round == kMostRounds) {
            throw Error::failed("something else is moving the tag '{}' at the same time", name_)
                .with_hint("run this again when that has ended");
        }
        if (must_write && newest_.image == ours_.image) {
            put_image(ours, name_, *repository_, workspace_->reporter());
            workspace_->reporter().note("tagged {}:{}", repository_->name(), name_);
        } else if (must_write) {
            repository_->put_manifest(repository_->manifest({.digest = newest_.image}), name_);
            workspace_->reporter().note("gave {}:{} back to a newer image", repository_->name(),
                                        name_);
        }
        look();
        if (record_ && record_->image != newest_.image) {
            consider(record_->image);
        }
        if (holder_ && holder_ != newest_.image && !consider(*holder_)) {
            must_write = false;  // its publish is about to write the record that will tell
            cancellable_sleep(std::chrono::milliseconds(100) * (1U << std::min(round, 4)));
            continue;
        }
        must_write = holder_ != newest_.image;
        if (!must_write && !update_record()) {
            break;
        }
    }
    if (newest_.image != ours_.image) {
        workspace_->reporter().warn("the tag '{}' stays: its image {}; --force would move it",
                                    name_, why_newer_);
    }
    return newest_.image == ours_.image;
}

/// The record is read first. It is written last, so it is then never ahead of the tag.
void FloatingTag::look() {
    record_ = slot_.read();
    stored_ = record_.value_or(TagRecord());
    // A time in the future is from a wrong clock, and must not hold the tag until then.
    if (record_ == first_record_ || (record_ && record_->started > now_in_milliseconds())) {
        record_.reset();
    }
    holder_ = repository_->resolve_tag(name_);
}

TagClaim FloatingTag::claim_of(const Digest& image) const {
    TagClaim claim{.image = image};
    if (record_ && record_->image == image) {
        claim.started = record_->started;
    }
    try {
        if (!ours_.commits.empty()) {
            claim.commits = labelled_commits(
                load_image(repository_, repository_->manifest({.digest = image})).config);
        }
    } catch (const Error& error) {
        throw Error::failed("cannot tell which commit the tag '{}' has: {}", name_, error.what())
            .with_hint("try again, or move it all the same with --force");
    }
    return claim;
}

bool FloatingTag::consider(const Digest& image) {
    const TagClaim rival = image == ours_.image ? ours_ : claim_of(image);
    if (is_barred(image) != is_barred(newest_.image)) {
        if (!is_barred(image)) {
            newest_ = rival;
            why_newer_ = "has it since a rollback from this image, or from one of the same inputs";
        }
        return true;
    }
    const CommitLeads leads = compare_commits(newest_.commits, rival.commits, *urls_, *workspace_);
    std::partial_ordering order = leads.order();
    if (order == std::partial_ordering::unordered && newest_.started && rival.started) {
        order = std::tie(*newest_.started, newest_.image) <=> std::tie(*rival.started, rival.image);
    }
    if (std::is_lt(order)) {
        newest_ = rival;
        why_newer_ = leads.right && !leads.left
                         ? fmt::format("has a newer commit, {}, in {}",
                                       leads.right->commit.substr(0, 12), leads.right->path)
                         : "is from a later publish";
    }
    return order != std::partial_ordering::unordered;
}

bool FloatingTag::update_record() {
    if (!is_recorded_ || !newest_.started || is_barred(newest_.image) ||
        (record_ && record_->image == newest_.image && record_->started >= *newest_.started) ||
        *newest_.started > now_in_milliseconds()) {
        return false;
    }
    return slot_.try_write(stored_.after_move(first_holder_, newest_.image, *newest_.started),
                           workspace_->reporter());
}

}  // namespace graft
