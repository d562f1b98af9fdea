#include "support/template/functions.hpp"

#include <array>
#include <span>

#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft::templates {
namespace {

using Arguments = const std::vector<Json>&;

std::string string_in(const Json& value) {
    return value.get<std::string>();
}

std::size_t count_in(const Json& value) {
    constexpr std::int64_t kMost = 1 << 20;
    return static_cast<std::size_t>(std::clamp<std::int64_t>(value.get<std::int64_t>(), 0, kMost));
}

Json look_up(Arguments given) {
    Json value = given[0];
    for (const Json& key : std::span(given).subspan(1)) {
        if (key.is_string() && (value.is_object() || value.is_null())) {
            value = value.contains(key) ? Json(value.at(string_in(key))) : Json("");
        } else {
            value = Json(value.at(key.get<std::size_t>()));
        }
    }
    return value;
}

Json slice(Arguments given) {
    const auto cut_out = [&](auto whole) {
        const std::size_t end = given.size() > 2 ? count_in(given[2]) : whole.size();
        if (end > whole.size() || count_in(given[1]) > end) {
            throw Error::bad_input("its range is out of bounds");
        }
        whole.resize(end);
        whole.erase(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(count_in(given[1])));
        return Json(whole);
    };
    return given[0].is_string() ? cut_out(string_in(given[0]))
                                : cut_out(given[0].get<std::vector<Json>>());
}

/// Go puts a space between two values unless either is a string.
Json print(Arguments given) {
    std::string text;
    for (std::size_t i = 0; i < given.size(); ++i) {
        text += (i > 0 && !given[i].is_string() && !given[i - 1].is_string() ? " " : "") +
                text_of(given[i]);
    }
    return text;
}

Json print_formatted(Arguments given) {
    const std::string format = string_in(given[0]);
    std::string_view rest = format;
    std::string text;
    for (std::size_t next = 1;
         text += take_front(rest, rest.find('%')), consume_prefix(rest, "%");) {
        if (consume_prefix(rest, "%")) {
            text += '%';
            continue;
        }
        const bool is_left = consume_prefix(rest, "-");
        const bool has_zeros = rest.starts_with('0');
        const std::size_t width = count_in(consume_number(rest).value_or(0));
        const std::uint64_t most =
            consume_prefix(rest, ".") ? consume_number(rest).value_or(0) : UINT64_MAX;
        const std::string_view verb = take_front(rest, 1);
        if (!is_one_of(verb, {"s", "v", "d", "q", "t"}) || next == given.size()) {
            throw Error::bad_input("it takes %s, %v, %d, %q and %t, and one value for each");
        }
        const Json& value = given[next++];
        const std::string part = verb == "q" ? compact_json(value) : text_of(value).substr(0, most);
        const std::string padding(width - std::min(width, part.size()), has_zeros ? '0' : ' ');
        text += is_left ? part + padding : padding + part;
    }
    return text;
}

Json split_text(Arguments given) {
    const std::string text = string_in(given[0]);
    const std::string separator = string_in(given[1]);
    Json parts = Json::array();
    for (Cut part{.after = text, .found = true}; part.found;) {
        part = separator.empty() ? Cut{.before = text} : cut(part.after, separator);
        parts.push_back(part.before);
    }
    return parts;
}

Json with_capitals(Arguments given) {
    std::string text = string_in(given[0]);
    for (std::size_t i = 0; i < text.size(); ++i) {
        text[i] =
            i == 0 || !is_alphanumeric(text[i - 1]) ? to_upper({&text[i], 1}).front() : text[i];
    }
    return text;
}

Json pad(Arguments given) {
    const std::string text = string_in(given[0]);
    return text.empty()
               ? text
               : std::string(count_in(given[1]), ' ') + text + std::string(count_in(given[2]), ' ');
}

/// The renderer stops at the first value that decides `and` or `or`, so that one is the last.
Json last_of(Arguments given) {
    return given.back();
}

template <typename Relation>
Json compare(Arguments given) {
    return std::any_of(given.begin() + 1, given.end(), [&](const Json& other) {
        if (given[0].is_string() != other.is_string() && !given[0].is_discarded()) {
            throw Error::bad_input("it cannot compare {} with {}", compact_json(given[0]),
                                   compact_json(other));
        }
        return Relation()(given[0].is_discarded() ? Json() : given[0], other);
    });
}

struct Function {
    std::string_view name;
    std::size_t least_arguments;
    Json (*call)(Arguments);
};

// NOLINTBEGIN(modernize-use-designated-initializers): one function a line
// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"and", 1, last_of},
    {"or", 1, last_of},
    {"not", 1, [](Arguments given) -> Json { return !is_true(given[0]); }},
    {"eq", 2, compare<std::equal_to<>>},
    {"ne", 2, compare<std::not_equal_to<>>},
    {"lt", 2, compare<std::less<>>},
    {"le", 2, compare<std::less_equal<>>},
    {"gt", 2, compare<std::greater<>>},
    {"ge", 2, compare<std::greater_equal<>>},
    {"index", 1, look_up},
    {"slice", 2, slice},
    {"len", 1, [](Arguments given) -> Json { return given[0].is_string() ? string_in(given[0]).size() : given[0].size(); }},
    {"print", 0, print},
    {"println", 0, [](Arguments given) -> Json { return join(transformed(given, text_of), " ") + "\n"; }},
    {"printf", 1, print_formatted},
    {"json", 1, [](Arguments given) -> Json { return compact_json(given[0].is_discarded() ? Json() : given[0]); }},
    {"join", 2, [](Arguments given) -> Json { return join(transformed(given[0], string_in), string_in(given[1])); }},
    {"split", 2, split_text},
    {"lower", 1, [](Arguments given) -> Json { return to_lower(string_in(given[0])); }},
    {"upper", 1, [](Arguments given) -> Json { return to_upper(string_in(given[0])); }},
    {"title", 1, with_capitals},
    {"pad", 3, pad},
    {"truncate", 2, [](Arguments given) -> Json { return string_in(given[0]).substr(0, count_in(given[1])); }},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

}  // namespace

void require_function(std::string_view name) {
    if (!contains(kFunctions, name, &Function::name)) {
        throw Error::bad_input("graft has no function '{}'", name)
            .with_hint(suggest(name, transformed(kFunctions, &Function::name)));
    }
}

Json call_function(std::string_view name, const std::vector<Json>& arguments) {
    const Function& function = *std::ranges::find(kFunctions, name, &Function::name);
    if (arguments.size() < function.least_arguments) {
        throw Error::bad_input("'{}' has too few values: it needs {}", name,
                               function.least_arguments);
    }
    try {
        return in_context(name, [&] { return function.call(arguments); });
    } catch (const Json::exception&) {
        throw Error::bad_input("'{}' cannot take {}", name,
                               join(transformed(arguments, text_of), " and "));
    }
}

std::string text_of(const Json& value) {
    if (value.is_discarded()) {
        return "<no value>";
    }
    if (value.is_primitive() && !value.is_null()) {
        return value.is_string() ? string_in(value) : compact_json(value);
    }
    Strings items;
    for (const auto& item : value.items()) {
        items.push_back((value.is_object() ? item.key() + ":" : "") + text_of(item.value()));
    }
    return fmt::format("{}[{}]", value.is_object() ? "map" : "", join(items, " "));
}

bool is_true(const Json& value) {
    return !value.is_discarded() && value != Json(value.type());
}

}  // namespace graft::templates
