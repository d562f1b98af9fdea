#include "lazy/server/served_layer.hpp"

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
    return assemble(locate(file, part), &SpanMemory::find);
}

std::string ServedLayer::read(NodeId file, const Extent& part) {
    if (has_tree_) {
        return InputFile(tree_ / inodes_.path_of(file).relative()).read_at(part.offset, part.size);
    }
    return assemble(locate(file, part), &SpanMemory::get).value_or("");
}

void ServedLayer::decode_if_fetched(std::size_t span) {
    if (!has_tree_ && spans_.has(span)) {
        memory_->get(spans_, span);
    }
}

std::optional<std::string> ServedLayer::assemble(const Extent& in_tar,
                                                 SpanMemory::Span (SpanMemory::*get)(LazyLayer&,
                                                                                     std::size_t)) {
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
    return bytes;
}

}  // namespace graft
