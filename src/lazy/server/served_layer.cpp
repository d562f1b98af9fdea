#include "lazy/server/served_layer.hpp"

#include "layers/codec/crc.hpp"

namespace graft {
namespace {

std::unique_ptr<IndexedFiles> table_for(const SeekIndex& index, const Store& store) {
    auto table = store.indexes().find(index.diff_id);
    if (!table || table->digest() != index.table) {
        throw Error::damaged("the index of the layer {} has just been replaced", index.blob.brief())
            .with_hint("run this again");
    }
    return std::move(*table).into_files();
}

}  // namespace

ServedLayer::ServedLayer(const LazySource& source, const TreeFormat& format, SpanMemory& memory,
                         FetchObserver& observer, Workspace& workspace)
    : spans_(source, workspace, &observer),
      inodes_(table_for(spans_.index(), workspace.store()), format),
      memory_(&memory),
      tree_(workspace.store().trees().path_of(source.layer.diff_id, format)) {}

Extent ServedLayer::locate(NodeId file, const Extent& part) const {
    const std::vector<MemberContent>& members = spans_.index().members;
    const std::uint32_t position = inodes_.files().content_of(file);
    if (position >= members.size() ||
        members[position].extent.size != inodes_.files().entry(file).size) {
        throw Error::damaged("the two parts of the index of the layer {} disagree",
                             spans_.index().blob.brief());
    }
    const Extent& whole = members[position].extent;
    const std::uint64_t skipped = std::min(part.offset, whole.size);
    return {.offset = whole.offset + skipped, .size = std::min(part.size, whole.size - skipped)};
}

SpanRun ServedLayer::spans_of(const Extent& in_tar) const {
    const SeekIndex& index = spans_.index();
    return in_tar.size == 0 ? SpanRun()
                            : SpanRun{.first = index.span_at(in_tar.offset),
                                      .end = index.span_at(in_tar.end() - 1) + 1};
}

std::optional<std::string> ServedLayer::read_from_memory(NodeId file, const Extent& part) {
    return has_tree_ ? std::nullopt : assemble(file, part, &SpanMemory::find);
}

std::string ServedLayer::read(NodeId file, const Extent& part) {
    return has_tree_ ? read_from_tree(file, part)
                     : assemble(file, part, &SpanMemory::get).value_or("");
}

bool ServedLayer::use_tree() {
    has_tree_ = true;
    std::unique_lock lock(mutex_);
    const std::deque<ServedPart> served = std::exchange(served_, {});
    lock.unlock();
    return std::ranges::all_of(served, [&](const ServedPart& each) {
        return update_crc64(0, read_from_tree(each.file, each.part)) == each.crc64;
    });
}

std::string ServedLayer::read_from_tree(NodeId file, const Extent& part) const {
    return InputFile(tree_ / inodes_.path_of(file).relative()).read_at(part.offset, part.size);
}

void ServedLayer::decode_if_fetched(std::size_t span) {
    if (!has_tree_ && spans_.has(span)) {
        memory_->get(spans_, span);
    }
}

std::optional<std::string> ServedLayer::assemble(NodeId file, const Extent& part,
                                                 SpanMemory::Span (SpanMemory::*get)(LazyLayer&,
                                                                                     std::size_t)) {
    const Extent in_tar = locate(file, part);
    std::string bytes;
    const SpanRun run = spans_of(in_tar);
    for (std::size_t span = run.first; span < run.end; ++span) {
        const SpanMemory::Span content = (memory_->*get)(spans_, span);
        if (!content) {
            return std::nullopt;
        }
        bytes.append(*content, in_tar.offset + bytes.size() - spans_.index().in_tar(span).offset,
                     in_tar.size - bytes.size());
    }
    constexpr std::size_t kMostRemembered = 500'000;
    const std::uint64_t crc64 = update_crc64(0, bytes);
    if (const std::scoped_lock lock(mutex_); served_.size() < kMostRemembered) {
        served_.push_back({.file = file, .part = part, .crc64 = crc64});
    }
    return bytes;
}

}  // namespace graft
