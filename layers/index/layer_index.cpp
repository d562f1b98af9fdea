#include "layers/index/layer_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "layers/codec/limits.hpp"
#include "layers/codec/zstd.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

using namespace std::string_view_literals;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr std::size_t kMaxIndexSize = kGiB;

std::string header_for(const Digest& diff_id) {
    std::string header = fmt::format("graft-index-{}\n", kIndexFormat);
    append_text(header, diff_id.str());
    return header;
}

void append_entry(std::string& buffer, const Entry& entry) {
    append_little_endian(buffer, static_cast<uint8_t>(entry.type));
    append_little_endian(buffer, static_cast<uint8_t>(entry.opaque));
    append_little_endian(buffer, entry.mode);
    append_little_endian(buffer, entry.owner.uid);
    append_little_endian(buffer, entry.owner.gid);
    append_little_endian(buffer, static_cast<uint64_t>(entry.mtime));
    append_little_endian(buffer, entry.size);
    append_text(buffer, entry.link_target);
    append_little_endian(buffer, entry.device_major);
    append_little_endian(buffer, entry.device_minor);
    append_little_endian(buffer, static_cast<uint32_t>(entry.xattrs.size()));
    for (const auto& [name, value] : entry.xattrs) {
        append_text(buffer, name);
        append_text(buffer, value);
    }
}

Entry read_entry(ByteReader& fields) {
    Entry entry{
        .type = static_cast<EntryType>(fields.little_endian<uint8_t>()),
        .opaque = fields.little_endian<uint8_t>() != 0,
        .mode = fields.little_endian<uint32_t>(),
        .owner = {.uid = fields.little_endian<uint32_t>(), .gid = fields.little_endian<uint32_t>()},
        .mtime = static_cast<UnixTime>(fields.little_endian<uint64_t>()),
        .size = fields.little_endian<uint64_t>(),
        .link_target = std::string(fields.text()),
        .device_major = fields.little_endian<uint32_t>(),
        .device_minor = fields.little_endian<uint32_t>()};
    for (auto count = fields.little_endian<uint32_t>(); count > 0; --count) {
        const std::string_view name = fields.text();
        entry.xattrs.emplace_back(name, fields.text());
    }
    return entry;
}

struct IndexNode {
    std::string_view name;
    std::string_view children;
    Entry entry;
    uint32_t position = 0;
    std::string_view kept;
};

IndexNode read_node(ByteReader& fields) {
    return {.name = fields.text(),
            .children = fields.text(),
            .entry = read_entry(fields),
            .position = fields.little_endian<uint32_t>(),
            .kept = fields.text()};
}

IndexNode node_at(ByteReader fields) {
    return read_node(fields);
}

class IndexWriter {
public:
    IndexWriter(const LayerTree& tree, const KeptFiles& kept, Sink& sink)
        : tree_(&tree), kept_(&kept), sink_(&sink) {}

    void write(const Digest& diff_id) {
        emit(header_for(diff_id));
        std::string root;
        append_little_endian(root, write_node(tree_->root()));
        emit(root);
    }

private:
    /// Returns the node's offset, which is also its id.
    NodeId write_node(NodeId node) {
        std::string children;
        for (const NodeId child : tree_->children(node)) {
            append_little_endian(children, write_node(child));
        }
        require_size_within(size_, kMaxIndexSize, "its index");
        const auto offset = static_cast<NodeId>(size_);
        const Entry entry = tree_->entry(node);
        const auto kept =
            entry.type == EntryType::File ? kept_->find(tree_->content_of(node)) : kept_->end();
        const uint64_t kept_size = kept == kept_->end() ? 0 : kept->second.size;
        fields_.clear();
        append_text(fields_, tree_->name(node));
        append_text(fields_, children);
        append_entry(fields_, entry);
        append_little_endian(fields_, tree_->content_of(node));
        append_little_endian(fields_, static_cast<uint32_t>(kept_size));
        emit(fields_);
        if (kept_size > 0) {
            size_ += copy_stream(*kept->second.open(), *sink_);
        }
        return offset;
    }

    void emit(std::string_view bytes) {
        sink_->write(bytes);
        size_ += bytes.size();
    }

    const LayerTree* tree_;
    const KeptFiles* kept_;
    Sink* sink_;
    std::string fields_;
    uint64_t size_ = 0;
};

bool is_file_name(std::string_view name) {
    return !name.empty() && name != "." && name != ".." &&
           name.find_first_of("/\0"sv) == std::string_view::npos;
}

/// An index may be anybody's. It must be a tree as `IndexWriter` writes one: a node with two
/// parents could make a walk endless, and a name with a slash could lead it through a link.
void require_tree(std::string_view buffer, std::size_t start) {
    struct Orphan {
        std::size_t offset;
        std::string_view name;
    };
    const auto require = [](bool holds) {
        if (!holds) {
            throw Error::damaged("a layer index is corrupt");
        }
    };
    std::vector<Orphan> orphans;
    ByteReader fields(buffer.substr(start));
    EntryType type = EntryType::File;
    for (uint64_t count = 0; fields.remaining() > sizeof(NodeId); ++count) {
        const std::size_t offset = buffer.size() - fields.remaining();
        const IndexNode node = read_node(fields);
        ByteReader children(node.children);
        type = node.entry.type;
        const std::size_t adopted = children.remaining() / sizeof(NodeId);
        require(count <= kMaxFiles && adopted <= orphans.size() && type <= EntryType::Whiteout &&
                type != EntryType::HardLink && (adopted == 0 || type == EntryType::Directory));
        for (std::string_view previous; const Orphan& child : std::span(orphans).last(adopted)) {
            require(children.little_endian<NodeId>() == child.offset && is_file_name(child.name) &&
                    previous < child.name);
            previous = child.name;
        }
        orphans.resize(orphans.size() - adopted);
        orphans.push_back({.offset = offset, .name = node.name});
    }
    require(orphans.size() == 1 && type == EntryType::Directory &&
            fields.little_endian<NodeId>() == orphans.front().offset);
}

}  // namespace

PackedIndex PackedIndex::of(const Digest& diff_id, const LayerTree& tree, const KeptFiles& kept) {
    const auto write = [&](Sink& sink) { IndexWriter(tree, kept, sink).write(diff_id); };
    Sha256 hash;
    write(hash);
    return {.diff_id = diff_id, .digest = hash.finish(), .bytes = compress_zstd(write)};
}

PackedIndex PackedIndex::read(Source& bytes, const Digest& diff_id) {
    PackedIndex index{.diff_id = diff_id, .bytes = read_all(bytes, kMaxIndexSize)};
    index.digest =
        LayerIndex::unpack(std::make_unique<StringSource>(index.bytes), diff_id).digest();
    return index;
}

LayerIndex LayerIndex::unpack(SourcePtr packed, const Digest& diff_id) {
    constexpr uint64_t kLargestBelieved = 256 * kMiB;
    auto input = std::make_unique<InputBuffer>(std::move(packed));
    const uint64_t size = std::min(stated_zstd_size(input->peek()), kLargestBelieved);
    std::string buffer = read_all(*decompress_zstd(std::move(input)), kMaxIndexSize, size);
    if (!buffer.starts_with(header_for(diff_id))) {
        throw Error::damaged("the index is of another format, or for another layer");
    }
    require_tree(buffer, header_for(diff_id).size());
    return LayerIndex(std::move(buffer));
}

std::unique_ptr<IndexedFiles> LayerIndex::into_files(LayerReader reader) && {
    return std::make_unique<IndexedFiles>(std::move(buffer_), std::move(reader));
}

ByteReader IndexedFiles::at(std::size_t offset) const {
    ByteReader fields(buffer_);
    fields.skip(offset);
    return fields;
}

NodeId IndexedFiles::root() const {
    return at(buffer_.size() - sizeof(NodeId)).little_endian<NodeId>();
}

std::string_view IndexedFiles::name(NodeId id) const {
    return at(id).text();
}

std::string_view IndexedFiles::children_of(NodeId directory) const {
    ByteReader fields = at(directory);
    fields.text();  // the name
    return fields.text();
}

std::size_t IndexedFiles::child_count(NodeId directory) const {
    return children_of(directory).size() / sizeof(NodeId);
}

NodeId IndexedFiles::child_at(NodeId directory, std::size_t number) const {
    return ByteReader(children_of(directory).substr(number * sizeof(NodeId)))
        .little_endian<NodeId>();
}

std::optional<NodeId> IndexedFiles::child(NodeId directory, std::string_view wanted) const {
    const auto name_at = [&](uint32_t number) { return name(child_at(directory, number)); };
    const auto all = std::views::iota(0U, static_cast<uint32_t>(child_count(directory)));
    const auto found = std::ranges::lower_bound(all, wanted, {}, name_at);
    return found != all.end() && name_at(*found) == wanted
               ? std::optional(child_at(directory, *found))
               : std::nullopt;
}

Strings IndexedFiles::names(NodeId directory) const {
    Strings names(child_count(directory));
    for (std::size_t number = 0; number < names.size(); ++number) {
        names[number] = name(child_at(directory, number));
    }
    return names;
}

Entry IndexedFiles::entry(NodeId id) const {
    return node_at(at(id)).entry;
}

uint32_t IndexedFiles::content_of(NodeId file) const {
    return node_at(at(file)).position;
}

std::string IndexedFiles::read(NodeId file) const {
    const IndexNode found = node_at(at(file));
    if (found.kept.size() == found.entry.size) {
        return std::string(found.kept);
    }
    std::optional<std::string> bytes;
    reader_(std::array{found.position}, [&](uint32_t /*position*/, Source& content) {
        bytes = read_all(content, kMaxReadableFile);
    });
    if (!bytes) {
        throw Error::damaged("a layer has fewer files than its index");
    }
    return *std::move(bytes);
}

void IndexedFiles::for_each_node(const NodeVisitor& visit) const {
    for (ByteReader fields = at(header_for({}).size()); fields.remaining() > sizeof(NodeId);) {
        const auto id = static_cast<NodeId>(buffer_.size() - fields.remaining());
        const IndexNode node = read_node(fields);
        visit(id, node.entry, node.position);
    }
}

void IndexedFiles::for_each_file_time(const std::function<void(UnixTime)>& visit) const {
    for_each_node([&](NodeId /*id*/, const Entry& entry, uint32_t /*position*/) {
        if (entry.type == EntryType::File) {
            visit(entry.mtime);
        }
    });
}

}  // namespace graft
