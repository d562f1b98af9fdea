#include "store/lazy/lazy_layer.hpp"

#include "support/http/retry.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// A window takes about 2 kB, which is too little for a request of its own.
constexpr std::size_t kWindowsInAPiece = 32;

TrustedSeekIndex load_seek_index(const LazySource& source, const Store& store) {
    if (auto index = store.seeks().find(source.layer, source.sharer ? source.sharer->name() : "")) {
        return {.index = *std::move(index), .sharer = source.sharer};
    }
    throw Error::damaged("the store has lost the seek index of the layer {}",
                         source.layer.blob.digest.brief());
}

std::vector<Extent> span_pieces(const SeekIndex& index) {
    std::vector<Extent> pieces(index.span_count());
    for (std::size_t span = 0; span < pieces.size(); ++span) {
        pieces[span] = index.in_blob(span);
    }
    return pieces;
}

std::vector<Extent> window_pieces(const SeekIndex& index) {
    std::vector<Extent> pieces;
    for (std::size_t span = 0; span < index.span_count(); ++span) {
        if (span % kWindowsInAPiece == 0) {
            pieces.push_back({.offset = index.in_windows(span).offset});
        }
        pieces.back().size += index.in_windows(span).size;
    }
    return pieces;
}

}  // namespace

LazyLayer::LazyLayer(const LazySource& source, Workspace& workspace, FetchObserver* observer)
    : found_(load_seek_index(source, workspace.store())),
      index_path_(found_.path(workspace.store())),
      reporter_(&workspace.reporter()),
      spans_(source.layer.blob, workspace.store().blobs().path_of(index().blob), source.layer.home,
             span_pieces(index()), workspace, observer),
      windows_(found_.windows(),
               source.sharer ? fs::path() : workspace.store().seeks().windows_of(index().blob),
               source.sharer, window_pieces(index()), workspace, observer) {}

bool LazyLayer::has(std::size_t span) const {
    return spans_.has(span) && has_window(span);
}

bool LazyLayer::has_window(std::size_t span) const {
    return index().in_windows(span).size == 0 || windows_.has(span / kWindowsInAPiece);
}

std::string LazyLayer::read(std::size_t span) {
    const std::size_t piece = span / kWindowsInAPiece;
    const Extent window = index().in_windows(span);
    const std::uint64_t window_start =
        window.offset - index().in_windows(piece * kWindowsInAPiece).offset;
    const auto attempt = [&] {
        std::string bytes;
        std::string windows;
        const auto get_bytes = [&] { bytes = spans_.get(span); };
        const auto get_windows = [&] { windows = window.size == 0 ? "" : windows_.get(piece); };
        if (has_window(span)) {
            get_windows();
            get_bytes();
        } else {
            run_together(get_bytes, get_windows);
        }
        try {
            windows.erase(0, window_start);
            return index().decode(span, std::move(bytes), windows.substr(0, window.size));
        } catch (const Error&) {
            spans_.discard(span);
            windows_.discard(piece);
            throw;
        }
    };
    try {
        return in_context("layer " + index().blob.brief(),
                          [&] { return with_refetches(*reporter_, attempt); });
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Damaged && found_.sharer) {
            remove_tree(
                index_path_);  // it may be at fault, and the next run can fetch a mended one
        }
        throw;
    }
}

void LazyLayer::prefetch(std::size_t first, std::size_t end) {
    spans_.prefetch(first, end);
    windows_.prefetch(first / kWindowsInAPiece, (end - 1) / kWindowsInAPiece + 1);
}

std::vector<std::size_t> LazyLayer::spans_of(std::span<const std::uint32_t> positions) const {
    std::set<std::size_t> spans;
    for (const std::uint32_t position : positions) {
        const Extent extent =
            position < index().members.size() ? index().members[position].extent : Extent();
        for (std::uint64_t offset = extent.offset; offset < extent.end();
             offset = index().in_tar(index().span_at(offset)).end()) {
            spans.insert(index().span_at(offset));
        }
    }
    return {spans.begin(), spans.end()};
}

void LazyLayer::read_members(std::span<const std::uint32_t> positions,
                             const ContentVisitor& visit) {
    const std::vector<SpanRun> requests = group_into_requests(spans_of(positions));
    parallel_for(requests.size(), kPrefetchConnections,
                 [&](std::size_t i) { prefetch(requests[i].first, requests[i].end); });
    std::string content;
    Extent held;
    for (const std::uint32_t position : positions) {
        if (position >= index().members.size()) {
            break;
        }
        Extent rest = index().members[position].extent;
        visit(position, *source_from([&](std::span<char> buffer) -> std::size_t {
                  if (rest.size == 0) {
                      return 0;
                  }
                  if (rest.offset < held.offset || rest.offset >= held.end()) {
                      content = read(index().span_at(rest.offset));
                      held = index().in_tar(index().span_at(rest.offset));
                  }
                  const std::size_t count = content.copy(
                      buffer.data(), std::min(buffer.size(), rest.size), rest.offset - held.offset);
                  rest = {.offset = rest.offset + count, .size = rest.size - count};
                  return count;
              }));
    }
}

std::vector<SpanRun> group_into_requests(const std::vector<std::size_t>& spans) {
    std::set<std::size_t> left(spans.begin(), spans.end());
    std::vector<SpanRun> requests;
    for (const std::size_t span : spans) {
        if (left.erase(span) > 0) {
            SpanRun& run = requests.emplace_back(SpanRun{.first = span, .end = span + 1});
            while (run.end - run.first < kSpansInARequest && left.erase(run.end) > 0) {
                ++run.end;
            }
            while (run.end - run.first < kSpansInARequest && left.erase(run.first - 1) > 0) {
                --run.first;
            }
        }
    }
    return requests;
}

}  // namespace graft
