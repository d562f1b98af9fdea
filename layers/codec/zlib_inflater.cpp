#include "layers/codec/zlib_inflater.hpp"

#include <new>

namespace graft {

ZlibInflater::ZlibInflater() {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) {
        throw std::bad_alloc();
    }
}

ZlibInflater& ZlibInflater::of_this_thread() {
    thread_local ZlibInflater inflater;
    return inflater;
}

bool ZlibInflater::accepts_header(std::string_view deflated, unsigned bit) {
    char unused = 0;
    inflateReset(&stream_);
    return inflate(deflated, bit, std::span(&unused, 1).first(0), Z_TREES) != Z_DATA_ERROR;
}

std::optional<std::string> ZlibInflater::inflate_start(std::string_view deflated, unsigned bit,
                                                       std::string_view window, std::size_t size) {
    std::string output(size, '\0');
    inflateReset(&stream_);
    inflateSetDictionary(&stream_, as_unsigned(window.data()), static_cast<uInt>(window.size()));
    if (inflate(deflated, bit, output, Z_NO_FLUSH) != Z_STREAM_END && stream_.avail_out > 0) {
        return std::nullopt;
    }
    output.resize(size - stream_.avail_out);
    return output;
}

int ZlibInflater::inflate(std::string_view deflated, unsigned bit, std::span<char> output,
                          int flush) {
    inflatePrime(&stream_, static_cast<int>(8 - bit),
                 static_cast<unsigned char>(deflated.front()) >> bit);
    deflated.remove_prefix(1);
    stream_.next_in = as_unsigned(deflated.data());
    stream_.avail_in = static_cast<uInt>(deflated.size());
    stream_.next_out = as_unsigned(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    return ::inflate(&stream_, flush);
}

}  // namespace graft
