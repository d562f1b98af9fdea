#include "dockerfile/word_pattern.hpp"

#include "support/error.hpp"
#include "support/stream.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string expression_for(std::string_view pattern, Reach reach) {
    const std::string_view star = reach == Reach::Most ? ".*" : ".*?";
    std::string expression;
    for (std::string_view rest = pattern; !rest.empty();) {
        if (consume_prefix(rest, "*")) {
            expression += star;
        } else if (consume_prefix(rest, "?")) {
            expression += '.';
        } else if (consume_prefix(rest, "\\") &&
                   (rest.empty() || !contains("*?\\}/", rest.front()))) {
            throw Error::bad_input("the pattern {} has a backslash that escapes nothing", pattern);
        } else {
            expression += Pattern::escape(take_front(rest, 1));
        }
    }
    return expression;
}

}  // namespace

std::string without_prefix(const std::string& value, std::string_view pattern, Reach reach) {
    return Pattern("^" + expression_for(pattern, reach)).replace_first(value, "");
}

std::string without_suffix(const std::string& value, std::string_view pattern, Reach reach) {
    const std::string expression = fmt::format("^((?s:.*{})){}$", reach == Reach::Most ? "?" : "",
                                               expression_for(pattern, reach));
    return Pattern(expression).last_match(value).value_or(value);
}

std::string with_replacement(const std::string& value, std::string_view pattern,
                             std::string_view by, Reach reach) {
    const Pattern expression(expression_for(pattern, Reach::Most));
    return reach == Reach::Most ? expression.replace_all(value, by)
                                : expression.replace_first(value, by);
}

}  // namespace graft
