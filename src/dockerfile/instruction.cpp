#include "dockerfile/instruction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "dockerfile/copy_steps.hpp"
#include "dockerfile/mount_options.hpp"
#include "dockerfile/values.hpp"
#include "dockerfile/words.hpp"
#include "support/json.hpp"
#include "support/text/option_list.hpp"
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

constexpr auto kSyntax = std::to_array<Syntax>({
    {.name = "ADD",
     .keyword = Keyword::Add,
     .form = Form::ListOrFields,
     .flags = "chown chmod link exclude checksum keep-git-dir unpack"},
    {.name = "ARG", .keyword = Keyword::Arg, .form = Form::Quoted},
    {.name = "CMD", .keyword = Keyword::Cmd, .form = Form::ListOrShell},
    {.name = "COPY",
     .keyword = Keyword::Copy,
     .form = Form::ListOrFields,
     .flags = "from chown chmod link exclude parents"},
    {.name = "ENTRYPOINT", .keyword = Keyword::Entrypoint, .form = Form::ListOrShell},
    {.name = "ENV", .keyword = Keyword::Env, .form = Form::Pairs},
    {.name = "EXPOSE", .keyword = Keyword::Expose, .form = Form::Fields},
    {.name = "FROM", .keyword = Keyword::From, .form = Form::Fields, .flags = "platform"},
    {.name = "HEALTHCHECK",
     .keyword = Keyword::Healthcheck,
     .form = Form::Whole,
     .flags = "interval timeout start-period start-interval retries"},
    {.name = "LABEL", .keyword = Keyword::Label, .form = Form::Pairs},
    {.name = "MAINTAINER", .keyword = Keyword::Maintainer, .form = Form::Whole},
    {.name = "ONBUILD", .keyword = Keyword::OnBuild, .form = Form::Whole},
    {.name = "RUN",
     .keyword = Keyword::Run,
     .form = Form::ListOrShell,
     .flags = "mount network security"},
    {.name = "SHELL", .keyword = Keyword::Shell, .form = Form::ListOrShell},
    {.name = "STOPSIGNAL", .keyword = Keyword::StopSignal, .form = Form::Whole},
    {.name = "USER", .keyword = Keyword::User, .form = Form::Whole},
    {.name = "VOLUME", .keyword = Keyword::Volume, .form = Form::ListOrFields},
    {.name = "WORKDIR", .keyword = Keyword::Workdir, .form = Form::Whole},
});

Error unsupported(std::string_view what, std::string hint) {
    return Error::bad_input("graft does not support {}", what).with_hint(std::move(hint));
}

const Syntax& syntax_of(std::string_view word) {
    const std::string name = to_upper(word);
    if (const auto* found = std::ranges::find(kSyntax, name, &Syntax::name);
        found != kSyntax.end()) {
        return *found;
    }
    const auto names = transformed<std::string_view>(kSyntax, &Syntax::name);
    throw Error::bad_input("'{}' is not an instruction", word).with_hint(suggest(name, names));
}

bool is_switch(std::string_view flag) {
    return is_one_of(flag, {"link", "parents", "keep-git-dir", "unpack"});
}

void require_right_value(const std::string& flag, const std::string& value) {
    const Expand unquote = [](const std::string& word) { return expand_word(word, '\\', {}); };
    if (flag == "mount") {
        RunStep ignored;
        add_run_mount(value,
                      {.workdir = ImagePath::parse("/any"),
                       .expand = unquote,
                       .find_origin = [](const std::string& /*name*/) { return FromContext(); }},
                      ignored);
    } else if (flag == "network") {
        parse_build_network(unquote(value));
    } else if (flag == "chmod") {
        FileMode::parse(unquote(value));
    } else if (flag == "security" && value != "sandbox") {
        throw unsupported(
            "RUN --security=" + value,
            "remove it; a build's commands get no more privileges than Docker's default");
    } else if (is_switch(flag)) {
        parse_boolean(unquote(value));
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
    const std::string value(!parts.found && is_switch(key) ? "true" : parts.after);
    if (value.empty() ||
        (!is_one_of(key, {"mount", "exclude"}) && instruction.flags.contains(key))) {
        throw Error::bad_input("--{0} takes one value, as in --{0}=VALUE", key);
    }
    if (!contains(value, '$')) {
        require_right_value(key, value);
    }
    instruction.flags.emplace(key, value);
}

/// Text that is not JSON counts as shell text, even if it starts with a list as `[ "$A" ] && b`
/// does.
std::optional<Strings> list_in(std::string_view text) {
    Json json;
    std::istringstream stream(std::string(text.starts_with('[') ? text : ""));
    try {
        stream >> json;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
    if (char next = 0; stream >> next) {
        if (next == '#') {
            throw Error::bad_input(
                "a comment follows a list, which Docker's versions read in different ways")
                .with_hint("put the comment on a line of its own");
        }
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

/// Gives the words of `NONE` or `CMD ...` as an image's config has them.
Strings health_test_in(std::string_view text, char escape) {
    const std::string kind = to_upper(consume_quoted_word(text, escape));
    const std::optional<Strings> list = list_in(text);
    if (kind == "NONE" && text.empty()) {
        return {kind};
    }
    if (kind != "CMD" || text.empty() || list == Strings()) {
        throw Error::bad_input("HEALTHCHECK takes NONE, or CMD and a command");
    }
    return list ? concatenated(Strings{kind}, *list) : Strings{"CMD-SHELL", std::string(text)};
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
        require(instruction.is_list || !is_here_document(words.back()),
                "no here-document as its destination");
        if (std::ranges::none_of(words,
                                 [](const std::string& word) { return contains(word, '$'); }) &&
            !contains(instruction.flag("checksum"), '$')) {
            require_right_sources(instruction);
        }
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

Instruction parse_line(std::string_view rest, std::vector<HereDocument> documents, char escape);

/// Gives the text that an image keeps of the instruction after ONBUILD.
std::string trigger_in(std::string_view text, const std::vector<HereDocument>& documents,
                       char escape) {
    std::string_view rest = text;
    if (const std::string name = to_upper(consume_quoted_word(rest, escape));
        is_one_of(name, {"ONBUILD", "FROM", "MAINTAINER"})) {
        throw Error::bad_input("{} cannot follow ONBUILD", name);
    }
    parse_line(text, documents, escape);
    return with_here_documents(text, documents);
}

Instruction parse_line(std::string_view rest, std::vector<HereDocument> documents, char escape) {
    const Syntax& syntax = syntax_of(consume_quoted_word(rest, escape));
    Instruction instruction{.keyword = syntax.keyword,
                            .name = std::string(syntax.name),
                            .documents = std::move(documents)};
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
    if (syntax.keyword == Keyword::Healthcheck) {
        instruction.words = health_test_in(rest, escape);
        parse_healthcheck(instruction);
    } else if (syntax.keyword == Keyword::OnBuild) {
        instruction.words = {trigger_in(rest, instruction.documents, escape)};
    } else if (syntax.form != Form::ListOrShell && syntax.keyword != Keyword::Maintainer) {
        for (const std::string& word : instruction.words) {
            require_expandable(syntax.keyword == Keyword::Arg ? cut(word, "=").after : word,
                               escape);
        }
    }
    require_right_words(instruction);
    return instruction;
}

}  // namespace

Instruction Instruction::parse(std::string_view line, std::vector<HereDocument> documents,
                               char escape, std::string where) {
    Instruction instruction =
        in_context(where, [&] { return parse_line(trim(line), std::move(documents), escape); });
    instruction.where = std::move(where);
    return instruction;
}

std::vector<HereDocument> Instruction::documents_after(std::string_view line) {
    line = trim(line);
    std::string name = to_upper(consume_quoted_word(line, '\\'));
    if (name == "ONBUILD") {
        name = to_upper(consume_quoted_word(line, '\\'));
    }
    return is_one_of(name, {"RUN", "COPY", "ADD"}) ? find_here_documents(line)
                                                   : std::vector<HereDocument>();
}

std::string Instruction::flag(const std::string& key) const {
    const auto found = flags.find(key);
    return found == flags.end() ? "" : found->second;
}

Strings Instruction::repeated_flag(const std::string& key) const {
    const auto [first, end] = flags.equal_range(key);
    Strings values;
    std::transform(first, end, std::back_inserter(values),
                   [](const auto& each) { return each.second; });
    return values;
}

}  // namespace graft
