#include "layers/change/layer_writer.hpp"

#include "layers/archive/tar_header.hpp"
#include "layers/codec/gzip_writer.hpp"
#include "layers/codec/limits.hpp"
#include "support/error.hpp"

namespace graft {

LayerOutline outline_layer(const LayerMembers& members) {
    Sha256 key;
    key.write("layer format 1\n");  // raise it when the same change set would give other bytes
    std::uint64_t size = tar_end().size();
    members([&](std::string_view name, const Entry& entry, const Content* content) {
        const std::string header = tar_header(name, entry);
        key.write(header);
        key.write(content != nullptr ? content->identity() + "\n" : "\n");
        size += header.size() + entry.size + tar_padding(entry.size).size();
    });
    return {.key = key.finish(), .tar_size = size};
}

void write_layer(const LayerMembers& members, Sink& blob, Sink& tar, std::size_t threads,
                 CheckpointLog* checkpoints) {
    // What graft would refuse to read, it must not write.
    std::uint64_t compressed = 0;
    std::uint64_t expanded = 0;
    CallbackSink counted_blob([&](std::string_view bytes) {
        compressed += bytes.size();
        blob.write(bytes);
    });
    CallbackSink counted_tar([&](std::string_view bytes) {
        require_sane_expansion(compressed, expanded += bytes.size());
        tar.write(bytes);
    });
    GzipWriter gzip(counted_blob, threads, checkpoints);
    CallbackSink both([&](std::string_view bytes) {
        gzip.write(bytes);
        counted_tar.write(bytes);
    });
    members([&](std::string_view name, const Entry& entry, const Content* content) {
        both.write(tar_header(name, entry));
        if (content == nullptr) {
            return;
        }
        if (const auto zipped = content->zipped();
            zipped && zipped->deflated && content->size > 0) {
            zipped->decode_with(
                [&](Source& deflated, Sink& plain) { gzip.splice(deflated, plain); }, counted_tar);
        } else {
            copy_stream(*content->open(), both);
        }
        both.write(tar_padding(entry.size));
    });
    both.write(tar_end());
    gzip.finish();
}

void require_no_secret_in(const LayerMembers& members, const LeakSearch& secrets,
                          const std::string& hint) {
    if (secrets.empty()) {
        return;
    }
    members([&](std::string_view name, const Entry& entry, const Content* content) {
        std::string header = fmt::format("/{}|{}", name, entry.link_target);
        for (const auto& [key, value] : entry.xattrs) {
            header += fmt::format("|{}|{}", key, value);
        }
        StringSource text(std::move(header));
        auto found = secrets.find_in(text);
        if (!found && content != nullptr) {
            found = secrets.find_in(*content->open());
        }
        if (found) {
            throw Error::failed("the layer would hold the secret {} in /{}", *found,
                                secrets.masks().mask(name))
                .with_hint(hint);
        }
    });
}

}  // namespace graft
