#include "support/json.hpp"

#include <fmt/core.h>

#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Enforces the limits before a document is built, since copying a value recurses and even `{}`
/// takes 64 bytes. The parser's callback would take quadratic time over a list of objects.
class JsonLimits final : public Json::json_sax_t {
public:
    bool null() override { return count(); }
    bool boolean(bool /*value*/) override { return count(); }
    bool number_integer(std::int64_t /*value*/) override { return count(); }
    bool number_unsigned(std::uint64_t /*value*/) override { return count(); }
    bool number_float(double /*value*/, const std::string& /*text*/) override { return count(); }
    bool string(std::string& /*value*/) override { return count(); }
    bool binary(Json::binary_t& /*value*/) override { return count(); }
    bool key(std::string& /*name*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return open(); }
    bool start_array(std::size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const Json::exception& /*error*/) override {
        return false;  // `Json::parse` reports the error
    }

private:
    static constexpr std::uint64_t kMaxDepth = 100;
    static constexpr std::uint64_t kMaxValues = 20'000'000;

    bool count() {
        require_count_within(++values_, kMaxValues, "JSON values");
        return true;
    }

    bool open() {
        require_count_within(++depth_, kMaxDepth, "levels of nested JSON");
        last_opened_ = values_ + 1;
        return count();
    }

    /// An empty list or object counts twice, because it allocates as if it had a member.
    bool close() {
        --depth_;
        return values_ != last_opened_ || count();
    }

    std::uint64_t depth_ = 0;
    std::uint64_t values_ = 0;
    std::uint64_t last_opened_ = 0;
};

}  // namespace

Json parse_json(std::string_view text) {
    JsonLimits limits;
    Json::sax_parse(text, &limits);
    return Json::parse(text);
}

Error malformed_json(const Json::exception& cause, std::string_view what, ErrorKind kind) {
    // The library quotes the text it last read, which may be a secret.
    const std::string_view reason = cut(cut(cause.what(), "] ").after, "; last read").before;
    return {kind, fmt::format("{} is malformed: {}", what, reason)};
}

const Json& member(const Json& object, const std::string& key) {
    static const Json kAbsent;
    const auto found = object.find(key);
    return found == object.end() ? kAbsent : *found;
}

std::string compact_json(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string pretty_json(const Json& value) {
    return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string with_non_finite_as_null(std::string_view text) {
    std::string json;
    for (bool in_string = false; !text.empty();) {
        if (!in_string && (consume_prefix(text, "NaN") || consume_prefix(text, "Infinity") ||
                           consume_prefix(text, "-Infinity"))) {
            json += "null";
            continue;
        }
        const std::string_view next = text.substr(0, text.front() == '\\' ? 2 : 1);
        in_string = in_string != (next == "\"");
        json += next;
        text.remove_prefix(next.size());
    }
    return json;
}

}  // namespace graft
