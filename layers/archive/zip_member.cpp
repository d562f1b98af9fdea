#include "layers/archive/zip_member.hpp"

#include <fmt/core.h>

#include "layers/codec/crc.hpp"
#include "layers/codec/damage.hpp"
#include "layers/codec/inflate.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

/// Says which file is at fault when a decoder finds damage.
template <typename Work>
auto blaming(const ZipMember& member, const Work& work) {
    return rewording_damage(work, [&](const Error& error) {
        return member.zip->damaged(fmt::format("{}: {}", member.name, error.what()));
    });
}

class ContentCheck {
public:
    explicit ContentCheck(const ZipMember& member) : member_(&member) {}

    void add(std::string_view bytes) {
        seen_ += bytes.size();
        if (seen_ > member_->size) {
            throw Error::damaged("it is longer than its stated size");
        }
        running_crc_ = update_crc32(running_crc_, bytes);
    }

    void finish() const {
        if (seen_ < member_->size) {
            throw Error::damaged("it is shorter than its stated size");
        }
        if (running_crc_ != member_->crc) {
            throw Error::damaged("it fails its CRC check");
        }
    }

private:
    const ZipMember* member_;
    std::uint64_t seen_ = 0;
    std::uint32_t running_crc_ = 0;
};

/// The data follows a local header, of which only the lengths are needed: sizes and CRC may be
/// zero there, and the central directory has them.
SourcePtr open_stored(const ZipMember& member) {
    constexpr std::size_t kFixedSize = 30;
    const InputFile& file = member.zip->file;
    const std::string header = file.read_at(member.header_offset, kFixedSize + member.name.size());
    ByteReader fields(header);
    const bool signed_right = fields.bytes(4) == "PK\3\4";
    fields.skip(22);
    const auto name_size = fields.little_endian<std::uint16_t>();
    const auto extra_size = fields.little_endian<std::uint16_t>();
    if (!signed_right || name_size != member.name.size() ||
        fields.bytes(name_size) != member.name) {
        throw Error::damaged("its header is not where the directory says");
    }
    return file.open(member.header_offset + header.size() + extra_size, member.stored_size);
}

class MemberSource final : public Source {
public:
    explicit MemberSource(const ZipMember& member)
        : member_(member),
          content_(member.deflated ? inflate_raw(open_stored(member)) : open_stored(member)) {}

    std::size_t read(std::span<char> buffer) override {
        return blaming(member_, [&] {
            const std::size_t count = content_->read(buffer);
            check_.add({buffer.data(), count});
            if (count == 0) {
                check_.finish();
            }
            return count;
        });
    }

private:
    ZipMember member_;
    SourcePtr content_;
    ContentCheck check_{member_};
};

}  // namespace

Error ZipFile::damaged(std::string_view problem) const {
    return Error::bad_input("{} is damaged: {}", name, problem)
        .with_hint("download or build it again");
}

SourcePtr ZipMember::open() const {
    return blaming(*this, [&] { return std::make_unique<MemberSource>(*this); });
}

std::string ZipMember::read() const {
    constexpr std::size_t kMaxSize = 64 * kMiB;
    return blaming(*this, [&] { return read_all(*open(), kMaxSize, size); });
}

void ZipMember::decode_with(const std::function<void(Source&, Sink&)>& decode, Sink& plain) const {
    blaming(*this, [&] {
        ContentCheck check(*this);
        CallbackSink content([&](std::string_view bytes) {
            check.add(bytes);
            plain.write(bytes);
        });
        decode(*open_stored(*this), content);
        check.finish();
    });
}

}  // namespace graft
