#include "checks/shell/shell_script.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "support/limits.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

constexpr std::string_view kWordEnds = " \t\n;&|<>()";

/// A scanner for the POSIX shell's grammar and the common additions of bash.
class ShellScanner {
public:
    explicit ShellScanner(std::string_view text) : text_(text) {}

    ShellScript scan() && {
        scan_list('\0');
        return std::move(script_);
    }

private:
    static constexpr std::size_t kDeepest = 200;

    /// The state of one list of commands. Parentheses and substitutions start a new one.
    struct List {
        /// The character that ends it, or zero for the whole text.
        char closer = '\0';
        ShellCommand command;
        /// Where the current part of a pipeline began, for the list and each open `if`, `{` or
        /// loop.
        std::vector<std::optional<std::size_t>> starts{std::nullopt};
    };

    struct HereDocument {
        std::string delimiter;
        bool strips_tabs = false;
    };

    [[nodiscard]] bool at_end() const { return at_ >= text_.size(); }
    [[nodiscard]] char peek() const { return at_end() ? '\0' : text_[at_]; }
    [[nodiscard]] std::string_view rest() const {
        return text_.substr(std::min(at_, text_.size()));
    }

    bool take(std::string_view token) {
        const bool is_next = rest().starts_with(token);
        at_ += is_next ? token.size() : 0;
        return is_next;
    }

    std::string_view take_until(char end) {
        const std::string_view taken = rest().substr(0, rest().find(end));
        at_ += taken.size();
        return taken;
    }

    void skip_blanks() {
        while (take(" ") || take("\t") || take("\\\n")) {
        }
        if (peek() == '#') {
            take_until('\n');
        }
    }

    void scan_list(char closer) {
        require_count_within(++depth_, kDeepest, "levels of nesting in shell text");
        List list{.closer = closer};
        for (skip_blanks(); !at_end() && peek() != closer; skip_blanks()) {
            if (!scan_separator(list)) {
                scan_part(list);
            }
        }
        ++at_;
        end_command(list);
        --depth_;
    }

    void end_command(List& list) {
        if (ShellCommand command = std::exchange(list.command, {}); !command.words.empty()) {
            script_.commands.push_back(std::move(command));
        }
        list.starts.back().reset();
    }

    bool scan_separator(List& list) {
        const std::size_t here = at_;
        if (take(";;&") || take(";;") || take(";&")) {
            end_command(list);
            skip_case_pattern();
        } else if (take_newline()) {
            if (list.starts.back()) {  // otherwise the line ended in an operator, and goes on
                end_command(list);
            }
        } else if (take("&&") || take("||") || take(";") || take(")") ||
                   (!rest().starts_with("&>") && take("&"))) {
            end_command(list);
        } else if (take("|&") || take("|")) {
            if (const auto start = list.starts.back()) {
                script_.pipe_writers.push_back({.begin = *start, .end = here});
            }
            end_command(list);
            list.command.reads_pipe = true;
        }
        return at_ != here;
    }

    /// The bodies of the line's here-documents follow its end.
    bool take_newline() {
        if (!take("\n")) {
            return false;
        }
        for (const auto& [delimiter, strips_tabs] : std::exchange(here_documents_, {})) {
            for (bool has_ended = false; !has_ended && !at_end(); ++at_) {
                while (strips_tabs && take("\t")) {
                }
                has_ended = take_until('\n') == delimiter;
            }
        }
        return true;
    }

    void scan_part(List& list) {
        const std::size_t start = at_;
        list.starts.back() = list.starts.back().value_or(start);
        if (scan_redirection(list.closer)) {
            return;
        }
        if (rest().starts_with("((")) {
            skip_brackets('(', ')');
        } else if (take("(")) {
            if (!list.command.words.empty()) {  // NAME()
                list.command.words = {"function"};
                end_command(list);
            }
            scan_list(')');
        } else {
            std::string word = scan_word(list.closer);
            const std::string_view spelling = text_.substr(start, at_ - start);
            const Cut assignment = cut(spelling, "=");
            if (assignment.found && assignment.after.empty() && peek() == '(') {
                skip_brackets('(', ')');  // an array
            }
            if (!list.command.words.empty() ||
                !(scan_keyword(spelling, list) ||
                  (assignment.found && is_word(assignment.before, "_+")))) {
                list.command.words.push_back(std::move(word));
            }
        }
    }

    /// Returns whether `word`, which stands where a command starts, is a keyword.
    bool scan_keyword(std::string_view word, List& list) {
        if (is_one_of(word, {"if", "for", "select", "while", "until", "case", "{"})) {
            script_.commands.push_back({.words = {std::string(word)}});
            list.starts.emplace_back();
            if (word == "case") {
                skip_words_through("in");
                skip_case_pattern();
            } else if (word == "for" || word == "select") {
                skip_blanks();
                scan_word(list.closer);
            }
        } else if (is_one_of(word, {"fi", "done", "esac", "}"})) {
            list.starts.resize(std::max<std::size_t>(list.starts.size() - 1, 1));
        } else if (is_one_of(word, {"then", "elif", "else", "do", "!"})) {
            list.starts.back().reset();
        } else if (word == "function") {
            skip_blanks();
            scan_word(list.closer);
            list.command.words = {"function"};
            end_command(list);
        } else if (word == "[[") {
            skip_words_through("]]");
        } else {
            return false;
        }
        return true;
    }

    /// Operators on the way have no meaning, as `|` has none in a pattern.
    void skip_words_through(std::string_view last) {
        for (skip_blanks(); !at_end(); skip_blanks()) {
            const std::size_t start = at_;
            scan_word('\0');
            if (text_.substr(start, at_ - start) == last) {
                return;
            }
            at_ += at_ == start ? 1 : 0;
        }
    }

    void skip_case_pattern() {
        for (skip_blanks(); !at_end() && !take(")"); skip_blanks()) {
            const std::size_t start = at_;
            if (!take_newline() && scan_word('\0') == "esac") {
                at_ = start;
                return;
            }
            at_ += at_ == start ? 1 : 0;
        }
    }

    bool scan_redirection(char closer) {
        const std::size_t start = at_;
        while (is_digit(peek())) {
            ++at_;
        }
        if (take("<(") || take(">(")) {
            scan_list(')');
        } else if (!rest().starts_with("<<<") && take("<<")) {
            const bool strips_tabs = take("-");
            skip_blanks();
            here_documents_.push_back({.delimiter = scan_word(closer), .strips_tabs = strips_tabs});
        } else if (std::ranges::any_of(
                       std::array{"<<<", "&>>", "&>", ">>", ">|", ">&", "<&", "<>", "<", ">"},
                       [&](const char* token) { return take(token); })) {
            skip_blanks();
            scan_word(closer);
        } else {
            at_ = start;
        }
        return at_ != start;
    }

    std::string scan_word(char closer) {
        std::string word;
        while (!at_end() && peek() != closer && !contains(kWordEnds, peek())) {
            if (take("'")) {
                word += take_until('\'');
                ++at_;
            } else if (take("$'")) {
                for (; !at_end() && !take("'"); ++at_) {
                    take("\\");
                    word += peek();
                }
            } else if (take("\"")) {
                while (!at_end() && !take("\"")) {
                    scan_character(word);
                }
            } else {
                scan_character(word);
            }
        }
        return word;
    }

    /// Adds one character, or the spelling of one whole expansion, to `word`.
    void scan_character(std::string& word) {
        if (take("\\\n")) {
            return;
        }
        const bool is_escaped = take("\\");
        const std::size_t start = std::min(at_, text_.size());
        if (is_escaped || !scan_expansion()) {
            ++at_;
        }
        word += text_.substr(start, at_ - start);
    }

    bool scan_expansion() {
        const std::size_t start = at_;
        if (rest().starts_with("$((")) {
            skip_brackets('(', ')');
        } else if (rest().starts_with("${")) {
            skip_brackets('{', '}');
        } else if (take("$(")) {
            scan_list(')');
        } else if (take("`")) {
            scan_list('`');
        }
        return at_ != start;
    }

    /// Goes past the bracket that closes the next opening one.
    void skip_brackets(char open, char close) {
        take_until(open);
        for (int depth = 0; !at_end();) {
            const char c = text_[at_++];
            depth += (c == open ? 1 : 0) - (c == close ? 1 : 0);
            if (depth == 0) {
                return;
            }
            at_ += c == '\\' ? 1 : 0;
        }
    }

    std::string_view text_;
    std::size_t at_ = 0;
    std::size_t depth_ = 0;
    std::vector<HereDocument> here_documents_;
    ShellScript script_;
};

}  // namespace

ShellScript ShellScript::parse(std::string_view text) {
    return ShellScanner(text).scan();
}

}  // namespace graft
