#include "layers/archive/tar_header.hpp"

#include <fmt/core.h>

namespace graft {
namespace {

struct Field {
    std::size_t offset;
    std::size_t width;
    /// The PAX key for a value that does not fit.
    std::string_view key;
};

constexpr Field kName{.offset = 0, .width = 100, .key = "path"};
constexpr Field kMode{.offset = 100, .width = 8};
constexpr Field kUid{.offset = 108, .width = 8, .key = "uid"};
constexpr Field kGid{.offset = 116, .width = 8, .key = "gid"};
constexpr Field kSize{.offset = 124, .width = 12, .key = "size"};
constexpr Field kMtime{.offset = 136, .width = 12, .key = "mtime"};
constexpr Field kChecksum{.offset = 148, .width = 8};
constexpr Field kType{.offset = 156, .width = 1};
constexpr Field kLink{.offset = 157, .width = 100, .key = "linkpath"};
constexpr Field kMagic{.offset = 257, .width = 6};
constexpr Field kVersion{.offset = 263, .width = 2};
constexpr Field kDeviceMajor{.offset = 329, .width = 8, .key = "SCHILY.devmajor"};
constexpr Field kDeviceMinor{.offset = 337, .width = 8, .key = "SCHILY.devminor"};

class Header {
public:
    Header(std::string_view name, std::string_view type, const Entry& entry) {
        set_text(kName, name);
        set_number(kMode, entry.mode);
        set_number(kUid, entry.owner.uid);
        set_number(kGid, entry.owner.gid);
        set_number(kSize, static_cast<std::int64_t>(entry.size));
        set_number(kMtime, entry.mtime);
        set_text(kType, type);
        set_text(kLink, entry.link_target);
        set_text(kMagic, "ustar");
        set_text(kVersion, "00");
        if (entry.type == EntryType::CharacterDevice || entry.type == EntryType::BlockDevice) {
            set_number(kDeviceMajor, entry.device_major);
            set_number(kDeviceMinor, entry.device_minor);
        }
        for (const auto& [key, value] : entry.xattrs) {
            add_record("SCHILY.xattr." + key, value);
        }
        set_checksum();
    }

    [[nodiscard]] const std::string& block() const { return block_; }
    [[nodiscard]] const std::string& pax_records() const { return records_; }

private:
    void set_text(const Field& field, std::string_view text) {
        if (text.size() > field.width) {
            add_record(field.key, text);
            // A slash at the cut would make some readers take a file for a directory.
            text = text.substr(0, text.find_last_not_of('/', field.width - 1) + 1);
        }
        block_.replace(field.offset, text.size(), text);
    }

    void set_number(const Field& field, std::int64_t number) {
        const std::size_t digits = field.width - 1;
        if (number < 0 || static_cast<std::uint64_t>(number) >= 1ULL << (3 * digits)) {
            add_record(field.key, std::to_string(number));
            number = 0;
        }
        set_text(field, fmt::format("{:0{}o}", number, digits));
    }

    /// "LENGTH KEY=VALUE\n", where the length counts its own digits.
    void add_record(std::string_view key, std::string_view value) {
        const std::string rest = fmt::format(" {}={}\n", key, value);
        std::size_t length = rest.size();
        while (length != rest.size() + std::to_string(length).size()) {
            ++length;
        }
        records_ += std::to_string(length) + rest;
    }

    void set_checksum() {
        set_text(kChecksum, "        ");
        unsigned sum = 0;
        for (const char byte : block_) {
            sum += static_cast<unsigned char>(byte);
        }
        set_text(kChecksum, fmt::format("{:06o}{}", sum, '\0'));
    }

    std::string block_ = std::string(kTarBlockSize, '\0');
    std::string records_;
};

}  // namespace

std::string tar_header(std::string_view name, const Entry& entry) {
    constexpr std::string_view kTypeFlags = "0521346";  // in the order of EntryType
    const Header header(std::string(name).append(entry.is_directory() ? "/" : ""),
                        kTypeFlags.substr(static_cast<std::size_t>(entry.type), 1), entry);
    const std::string& records = header.pax_records();
    if (records.empty()) {
        return header.block();
    }
    const Header pax("PaxHeader", "x", {.mode = kPlainMode, .size = records.size()});
    return pax.block() + records + tar_padding(records.size()) + header.block();
}

std::string tar_padding(std::uint64_t size) {
    std::string zeros((kTarBlockSize - size % kTarBlockSize) % kTarBlockSize, '\0');
    return zeros;
}

std::string tar_end() {
    std::string zeros(2 * kTarBlockSize, '\0');
    return zeros;
}

}  // namespace graft
