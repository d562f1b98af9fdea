#include "dockerfile/instruction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "dockerfile/values.hpp"
#include "dockerfile/words.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// How what follows a keyword is cut into words.
enum class Form : std::uint8_t { Whole, Fields, Quoted, Pairs, ListOrFields, ListOrShell };

struct Syntax {
    std::string_view name;
    Keyword keyword;
    Form form;
    /// The flags that the instruction takes, separated by spaces.
    std::string_view flags;
};

constexpr std::array<Syntax, 15> kSyntax{{
    {.name = "ADD", .keyword = Keyword::Add, .form = Form::ListOrFields, .flags = "chown chmod"},
    {.name = "ARG", .keyword = Keyword::Arg, .form = Form::Quoted},
    {.name = "CMD", .keyword = Keyword::Cmd, .form = Form::ListOrShell},
    {.name = "COPY",
     .keyword = Keyword::Copy,
     .form = Form::ListOrFields,
     .flags = "from chown chmod"},
    {.name = "ENTRYPOINT", .keyword = Keyword::Entrypoint, .form = Form::ListOrShell},
    {.name = "ENV", .keyword = Keyword::Env, .form = Form::Pairs},
    {.name = "EXPOSE", .keyword = Keyword::Expose, .form = Form::Fields},
    {.name = "FROM", .keyword = Keyword::From, .form = Form::Fields, .flags = "platform"},
    {.name = "LABEL", .keyword = Keyword::Label, .form = Form::Pairs},
    {.name = "RUN", .keyword = Keyword::Run, .form = Form::ListOrShell, .flags = "mount network"},
    {.name = "SHELL", .keyword = Keyword::Shell, .form = Form::ListOrShell},
    {.name = "STOPSIGNAL", .keyword = Keyword::StopSignal, .form = Form::Whole},
    {.name = "USER", .keyword = Keyword::User, .form = Form::Whole},
    {.name = "VOLUME", .keyword = Keyword::Volume, .form = Form::ListOrFields},
    {.name = "WORKDIR", .keyword = Keyword::Workdir, .form = Form::Whole},
}};

Error unsupported(std::string_view what, std::string hint) {
    return Error::bad_input("graft does not support {}", what).with_hint(std::move(hint));
}

const Syntax& syntax_of(std::string_view word) {
    const std::string name = to_upper(word);
    if (const auto* found = std::ranges::find(kSyntax, name, &Syntax::name);
        found != kSyntax.end()) {
        return *found;
    }
    if (is_one_of(name, {"HEALTHCHECK", "ONBUILD", "MAINTAINER"})) {
        throw unsupported(name, "remove it, or build this image with Docker and use it as a base");
    }
    const auto names = transformed<std::string_view>(kSyntax, &Syntax::name);
    throw Error::bad_input("'{}' is not an instruction", word).with_hint(suggest(name, names));
}

void require_right_value(const std::string& flag, const std::string& value) {
    if (flag == "mount") {
        parse_secret_mount(value, {});
    } else if (flag == "network") {
        parse_build_network(value);
    } else if (flag == "chmod") {
        parse_file_mode(value);
    }
}

void add_flag(std::string_view word, const Syntax& syntax, Instruction& instruction) {
    const Cut parts = cut(word.substr(2), "=");
    const std::string key(parts.before);
    if (key.empty() || !contains(split(syntax.flags, ' '), key)) {
        throw unsupported(fmt::format("{} --{}", syntax.name, key),
                          syntax.flags.empty()
                              ? "remove it"
                              : "it knows --" + replace_all(syntax.flags, " ", ", --"));
    }
    if (parts.after.empty() || (key != "mount" && instruction.flags.contains(key))) {
        throw Error::bad_input("--{0} takes one value, as in --{0}=VALUE", key);
    }
    if (key == "mount" &&
        !contains(split(replace_all(parts.after, "\"", ""), ','), "type=secret")) {
        throw unsupported(fmt::format("RUN {}", word), "of mounts it knows only type=secret");
    }
    if (!contains(parts.after, '$')) {
        require_right_value(key, expand_word(parts.after, '\\', {}));
    }
    instruction.flags.emplace(key, parts.after);
}

/// Text that is not JSON counts as shell text, even if it is in brackets.
std::optional<Strings> list_in(std::string_view text) {
    Json json;
    try {
        // Like Docker, this reads no further than the list, so a comment may follow it.
        std::istringstream(std::string(text.starts_with('[') ? text : "")) >> json;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
    if (!std::ranges::all_of(json, &Json::is_string)) {
        throw Error::bad_input("a list may hold only strings")
            .with_hint("put each item in double quotes");
    }
    return json.get<Strings>();
}

Strings pairs_in(std::string_view text, char escape) {
    std::string_view rest = text;
    if (const std::string_view first = consume_quoted_word(rest, escape);
        !contains(first, '=') && !rest.empty()) {
        return {std::string(first), std::string(rest)};  // the old form, NAME VALUE
    }
    Strings pairs;
    for (const std::string& word : split_quoted_words(text, escape)) {
        const Cut parts = cut(word, "=");
        if (!parts.found || parts.before.empty()) {
            throw Error::bad_input("'{}' is not NAME=VALUE", word)
                .with_hint("put a value with spaces in quotes");
        }
        pairs.emplace_back(parts.before);
        pairs.emplace_back(parts.after);
    }
    return pairs;
}

Strings words_in(std::string_view text, Form form, char escape) {
    switch (form) {
        case Form::Fields:
        case Form::ListOrFields:
            return split_fields(text);
        case Form::Quoted:
            return split_quoted_words(text, escape);
        case Form::Pairs:
            return pairs_in(text, escape);
        case Form::Whole:
        case Form::ListOrShell:
            break;
    }
    return {std::string(text)};
}

void refuse_here_documents(std::string_view text, char escape) {
    for (const std::string& word : split_quoted_words(text, escape)) {
        std::string_view rest = word;
        consume_number(rest);
        if (consume_prefix(rest, "<<") && !rest.empty() &&
            (is_letter(rest.front()) || contains("-_\"'", rest.front()))) {
            throw unsupported(fmt::format("here-documents, such as {}", word),
                              "put the text in a file, and COPY that");
        }
    }
}

void require_right_words(const Instruction& instruction) {
    const Strings& words = instruction.words;
    const auto require = [&](bool holds, std::string_view form) {
        if (!holds) {
            throw Error::bad_input("{} takes {}", instruction.name, form);
        }
    };
    if (instruction.keyword == Keyword::Add || instruction.keyword == Keyword::Copy) {
        require(words.size() > 1, "sources and a destination");
        std::for_each(words.begin(), words.end() - 1, require_local_source);
    } else if (instruction.keyword == Keyword::From) {
        require(words.size() == 1 || (words.size() == 3 && to_lower(words[1]) == "as"),
                "IMAGE or IMAGE AS NAME");
    } else if (instruction.keyword == Keyword::Shell) {
        require(instruction.is_list && !words.empty(),
                R"(a JSON list, such as ["/bin/bash", "-c"])");
    } else if (instruction.keyword == Keyword::Run) {
        require(!words.empty(), "a command");
    }
}

Instruction parse_line(std::string_view rest, char escape) {
    const Syntax& syntax = syntax_of(consume_quoted_word(rest, escape));
    Instruction instruction{.keyword = syntax.keyword, .name = std::string(syntax.name)};
    while (rest.starts_with("--")) {
        add_flag(consume_quoted_word(rest, escape), syntax, instruction);
    }
    if (rest.empty()) {
        throw Error::bad_input("nothing follows {}", syntax.name);
    }
    const bool may_be_list = syntax.form == Form::ListOrFields || syntax.form == Form::ListOrShell;
    const std::optional<Strings> list = may_be_list ? list_in(rest) : std::nullopt;
    instruction.is_list = list.has_value();
    instruction.words = list ? *list : words_in(rest, syntax.form, escape);
    if (!list && !syntax.flags.empty()) {
        refuse_here_documents(rest, escape);
    }
    require_right_words(instruction);
    // A trial expansion finds an unclosed quote before any work is done.
    for (const std::string& word :
         syntax.form == Form::ListOrShell ? Strings() : instruction.words) {
        expand_word(word, escape, [](const std::string& name) { return name; });
    }
    return instruction;
}

}  // namespace

Instruction Instruction::parse(std::string_view line, char escape, std::string where) {
    Instruction instruction = in_context(where, [&] { return parse_line(trim(line), escape); });
    instruction.where = std::move(where);
    return instruction;
}

std::string Instruction::flag(const std::string& key) const {
    const auto found = flags.find(key);
    return found == flags.end() ? "" : found->second;
}

void require_local_source(std::string_view source) {
    if (contains(source, "://") || source.starts_with("git@")) {
        throw unsupported("a URL or a git repository as a source",
                          "fetch it with RUN, or with a recipe's 'unpack' or 'git' step");
    }
}

}  // namespace graft
