#include "audit/formats/kpack.hpp"

#include "support/error.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"

namespace graft {
namespace {

/// Gets each key and each string of a document, after the keys that lead to it.
using PackedTextVisitor = std::function<void(const Strings& path, const std::string& text)>;

/// Builds no document, and so bounds both the depth and the memory.
class PackedTexts final : public nlohmann::json_sax<Json> {
public:
    explicit PackedTexts(PackedTextVisitor visit) : visit_(std::move(visit)) {}

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_array(std::size_t /*size*/) override { return ++depth_ < kDeepest; }
    bool end_array() override { return depth_-- > 0; }

    bool string(string_t& text) override {
        visit_(path_, text);
        return true;
    }
    bool start_object(std::size_t size) override {
        path_.emplace_back();
        return start_array(size);
    }
    bool key(string_t& name) override {
        path_.pop_back();
        visit_(path_, name);
        path_.push_back(name);
        return name.size() <= 4 * kKiB;
    }
    bool end_object() override {
        path_.pop_back();
        return end_array();
    }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const Json::exception& /*error*/) override {
        return false;
    }

private:
    static constexpr int kDeepest = 16;

    PackedTextVisitor visit_;
    Strings path_;
    int depth_ = 0;
};

void for_each_packed_text(const FilePart& document, PackedTextVisitor visit) {
    PackedTexts texts(std::move(visit));
    if (!Json::sax_parse(document.bytes(), &texts, Json::input_format_t::msgpack, false)) {
        throw Error::bad_input("its MessagePack is cut off or malformed");
    }
}

}  // namespace

KpackReference KpackReference::read(const FilePart& section) {
    KpackReference reference;
    for_each_packed_text(FilePart::of(section.first(64 * kKiB)),
                         [&](const Strings& path, const std::string& text) {
                             if (path == Strings{"kernel_name"}) {
                                 reference.name = text;
                             } else if (path == Strings{"kpack_search_paths"}) {
                                 reference.archives.push_back(text);
                             }
                         });
    if (reference.name.empty() || reference.archives.empty()) {
        throw Error::bad_input("it names no binary or no archive");
    }
    return reference;
}

KpackContents read_kpack(const FilePart& archive) {
    constexpr std::size_t kMostCodeObjects = 1'000'000;
    if (archive.first(4) != "KPAK" || archive.at<std::uint32_t>(4) != 1) {
        throw Error::bad_input("it is no kpack archive of version 1");
    }
    KpackContents contents;
    std::size_t count = 0;
    for_each_packed_text(archive.from(archive.at<std::uint64_t>(8)),
                         [&](const Strings& path, const std::string& text) {
                             if (path.size() == 2 && path.front() == "toc") {
                                 require_count_within(++count, kMostCodeObjects, "code objects");
                                 contents[path.back()].insert(GpuTarget::parse(text));
                             }
                         });
    return contents;
}

}  // namespace graft
