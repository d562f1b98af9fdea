#include "layers/content/spool.hpp"

#include <fcntl.h>

#include "support/digest.hpp"

namespace graft {
namespace {

/// A content's key is its offset, and the hex digits of its digest follow its bytes.
class SpoolReader final : public ContentOrigin {
public:
    explicit SpoolReader(const fs::path& path) : file_(path) {}

    [[nodiscard]] std::string identity(const Content& content) const override {
        return file_.read_at(content.key + content.size, Digest().hex().size());
    }
    [[nodiscard]] SourcePtr open(const Content& content) const override {
        return file_.open(content.key, content.size);
    }

private:
    InputFile file_;
};

}  // namespace

Spool::Spool(const TempPath& name)
    : file_(open_file(name.path(), O_WRONLY | O_CREAT | O_EXCL, 0600)),
      writer_(file_.get(), name.path()),
      reader_(std::make_shared<SpoolReader>(name.path())) {}

Content Spool::add(Source& content) {
    return add([&](Sink& sink) { copy_stream(content, sink); });
}

Content Spool::add(const std::function<void(Sink&)>& write) {
    Sha256 hash;
    std::uint64_t size = 0;
    CallbackSink sink([&](std::string_view bytes) {
        hash.write(bytes);
        writer_.write(bytes);
        size += bytes.size();
    });
    write(sink);
    const Digest digest = hash.finish();
    writer_.write(digest.hex());
    return {.size = size,
            .origin = reader_,
            .key = std::exchange(size_, size_ + size + digest.hex().size())};
}

}  // namespace graft
