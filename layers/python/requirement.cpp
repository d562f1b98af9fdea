#include "layers/python/requirement.hpp"

#include "layers/python/version.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool compare(const std::string& left, std::string_view op, const std::string& right) {
    if (op == "in" || op == "not in") {
        return contains(right, left) == (op == "in");
    }
    const bool wildcard = right.ends_with(".*");
    if (op == "~=" || (Version::parse(left) && (wildcard || Version::parse(right)))) {
        return satisfies(left, std::string(op) + right);
    }
    if (left == right) {
        return op != "!=" && contains(op, '=');
    }
    return op == "!=" || op.front() == (left < right ? '<' : '>');
}

/// Evaluates while it parses: a marker is used once.
class MarkerParser {
public:
    MarkerParser(std::string_view text, const MarkerValues& values)
        : text_(text), rest_(text), values_(&values) {}

    bool whole() {
        constexpr std::size_t kMaxLength = 2000;  // bounds the recursion
        require(text_.size() <= kMaxLength);
        const bool holds = disjunction();
        require(trim(rest_).empty());
        return holds;
    }

private:
    bool disjunction() {
        bool holds = conjunction();
        while (accept("or")) {
            holds = conjunction() || holds;
        }
        return holds;
    }

    bool conjunction() {
        bool holds = comparison();
        while (accept("and")) {
            holds = comparison() && holds;
        }
        return holds;
    }

    bool comparison() {
        if (accept("(")) {
            const bool holds = disjunction();
            require(accept(")"));
            return holds;
        }
        const bool is_about_extra = trim(rest_).starts_with("extra");
        const std::string left = value();
        for (const std::string_view op : {"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in"}) {
            if (accept(op)) {
                return compare(left, op,
                               is_about_extra ? normalize_project_name(value()) : value());
            }
        }
        require(accept("not") && accept("in"));
        return compare(left, "not in", value());
    }

    std::string value() {
        for (const std::string_view quote : {"'", "\""}) {
            if (accept(quote)) {
                const Cut literal = cut(rest_, quote);
                require(literal.found);
                rest_ = literal.after;
                return std::string(literal.before);
            }
        }
        const auto variable = values_->find(replace_all(consume_word(rest_, "_."), ".", "_"));
        require(variable != values_->end());
        return variable->second;
    }

    bool accept(std::string_view token) {
        rest_ = trim(rest_);
        return consume_prefix(rest_, token);
    }

    void require(bool condition) const {
        if (!condition) {
            throw Error::bad_input("cannot evaluate the marker '{}'", text_);
        }
    }

    std::string_view text_;
    std::string_view rest_;
    const MarkerValues* values_;
};

}  // namespace

std::string normalize_project_name(std::string_view name) {
    std::string normal;
    for (const char c : to_lower(name)) {
        if (!contains("-_.", c)) {
            normal += c;
        } else if (!normal.ends_with('-')) {
            normal += '-';
        }
    }
    return normal;
}

Requirement Requirement::parse(std::string_view text) {
    std::string_view rest = trim(text);
    const std::string_view name = consume_word(rest, "-_.");
    if (name.empty()) {
        throw Error::bad_input("'{}' is not a requirement", text);
    }
    Strings extras;
    if (rest = trim(rest); consume_prefix(rest, "[")) {
        extras = transformed(split_fields(replace_all(cut(rest, "]").before, ",", " ")),
                             normalize_project_name);
        rest = cut(rest, "]").after;
    }
    // A URL may hold a semicolon, so the one after it needs a space in front.
    const bool has_url = trim(rest).starts_with('@');
    const Cut parts = cut(rest, has_url ? " ;" : ";");
    std::string specifiers(has_url ? "" : parts.before);
    std::erase_if(specifiers, [](char c) { return contains("() \t", c); });
    return {.name = std::string(name),
            .extras = std::move(extras),
            .has_url = has_url,
            .specifiers = std::move(specifiers),
            .marker = std::string(trim(parts.after))};
}

bool marker_holds(std::string_view marker, const MarkerValues& values) {
    return marker.empty() || MarkerParser(marker, values).whole();
}

}  // namespace graft
