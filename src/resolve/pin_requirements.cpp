#include "resolve/pin_requirements.hpp"

#include <fmt/core.h>

#include "recipe/portable.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// As in pip, a comment starts at a '#' that follows white space.
std::string_view without_comment(std::string_view line) {
    std::size_t at = line.find('#');
    while (at != std::string_view::npos && at > 0 && !contains(" \t", line[at - 1])) {
        at = line.find('#', at + 1);
    }
    return trim(line.substr(0, at));
}

/// Returns the value of an option that is spelled `-x V`, `-xV`, `--name V` or `--name=V`.
std::optional<std::string> option_value(std::string_view line, std::string_view letter,
                                        std::string_view name) {
    if (!consume_prefix(line, fmt::format("{}=", name)) && !consume_prefix(line, name) &&
        !consume_prefix(line, letter)) {
        return std::nullopt;
    }
    const Strings words = split_shell_words(line);
    if (words.empty()) {
        throw Error::bad_input("{} has no value", name);
    }
    return words.front();
}

/// pip runs where the host's files are not, and only a wheel at an http URL can be pinned.
void require_pinnable(std::string_view line) {
    const auto links = option_value(line, "-f", "--find-links");
    const std::string_view requirement = trim(cut(cut(line, ";").before, " --").before);
    const Cut named = cut(requirement, "@");
    const std::string_view place =
        named.found && !contains(named.before, ':') ? trim(named.after) : requirement;
    const bool is_path =
        !line.starts_with('-') &&
        (place.starts_with('.') || contains(place, '/') || place.ends_with(".whl"));
    if (option_value(line, "-e", "--editable") || (links && !Url::is_http(*links)) ||
        (is_path && !Url::is_http(place) && !place.starts_with("${"))) {
        throw Error::bad_input("'{}' is not on an index or at an http URL",
                               without_secrets_in(line))
            .with_hint(
                "a local wheel goes in a 'wheel' step with 'deps: true', and sources are built by a 'run' step");
    }
}

class RequirementReader {
public:
    explicit RequirementReader(Sources& sources) : sources_(&sources) {}

    void add_line(RequirementLine line) {
        constexpr std::size_t kMostLines = 100'000;
        require_count_within(lines_.size() + 1, kMostLines, "requirements");
        require_pinnable(line.text);
        lines_.push_back(std::move(line));
    }

    void add_file(const std::string& from, bool is_constraint) {
        constexpr std::size_t kMostFiles = 1000;
        require_count_within(++files_, kMostFiles, "requirement files");
        if (Url::is_http(from)) {  // pip fetches it
            lines_.push_back({.text = join_shell_words({is_constraint ? "-c" : "-r", from}),
                              .where = without_secrets(from)});
            return;
        }
        const auto [directory, path] = sources_->locate(from);
        const std::string text = read_text_file(directory / path);
        const fs::path file = fs::weakly_canonical(directory / path);
        if (!open_files_.insert(file).second) {
            throw Error::bad_input("{} includes itself", from);
        }
        std::string joined;
        std::size_t first = 1;
        // The empty line at the end finishes a continuation that has nothing after it.
        for (std::size_t number = 1; std::string_view line : concatenated(
                                         split_lines(text), std::array{std::string_view()})) {
            const bool is_comment = trim(line).starts_with('#');
            const bool goes_on = !is_comment && consume_suffix(line, "\\");
            joined += is_comment ? "" : line;
            ++number;
            if (!goes_on) {
                const RequirementLine whole{
                    .text = std::string(without_comment(std::exchange(joined, {}))),
                    .where = fmt::format("{}:{}", from, std::exchange(first, number)),
                    .is_constraint = is_constraint};
                in_context(whole.where, [&] { add_from(from, whole); });
            }
        }
        open_files_.erase(file);
    }

    std::vector<RequirementLine> finish() && { return std::move(lines_); }

private:
    void add_from(const std::string& file, const RequirementLine& line) {
        const auto requirements = option_value(line.text, "-r", "--requirement");
        const auto included =
            requirements ? requirements : option_value(line.text, "-c", "--constraint");
        if (included) {
            // A file in an input's tree may be anybody's, so it includes nothing from outside.
            const bool stands_alone =
                Url::is_http(*included) ||
                (included->starts_with('/') && !file.starts_with(kInputTreePrefix));
            add_file(stands_alone ? *included : file.substr(0, file.rfind('/') + 1) + *included,
                     !requirements);
        } else if (!line.text.empty()) {
            add_line(line);
        }
    }

    Sources* sources_;
    std::vector<RequirementLine> lines_;
    std::set<fs::path> open_files_;
    std::size_t files_ = 0;
};

std::vector<RequirementLine> read_lines(const Requirements& wanted, Sources& sources) {
    RequirementReader reader(sources);
    for (const std::string& package : wanted.packages) {
        reader.add_line({.text = std::string(trim(package)), .where = "the step"});
    }
    for (const std::string& file : wanted.files) {
        reader.add_file(file, false);
    }
    for (const std::string& file : wanted.constraints) {
        reader.add_file(file, true);
    }
    return std::move(reader).finish();
}

Digest question_of(const Requirements& wanted, const std::vector<RequirementLine>& lines) {
    Json question{without_secrets(wanted.index), transformed(wanted.extra_indexes, without_secrets),
                  wanted.replace};
    for (const RequirementLine& line : lines) {
        question.push_back({without_secrets_in(line.text), line.is_constraint});
    }
    return Digest::of(compact_json(question));
}

}  // namespace

PinnedRequirements pin_requirements(const Requirements& wanted, Sources& sources) {
    const LockedStep* given = sources.locked_step();
    // The recipe that an image carries does not have the files.
    if (given != nullptr && given->requirements && given->requirements->wheels &&
        contains(concatenated(wanted.files, wanted.constraints), kLocalSource)) {
        return {.locked = *given->requirements};
    }
    PinnedRequirements pinned{.lines = read_lines(wanted, sources)};
    pinned.locked.question = question_of(wanted, pinned.lines);
    if (given == nullptr) {
        return pinned;
    }
    if (given->requirements && given->requirements->question != pinned.locked.question) {
        throw stale_lock("the step's requirements have changed");
    }
    pinned.locked.wheels = given->requirements ? given->requirements->wheels : LockedWheels();
    return pinned;
}

}  // namespace graft
