#include "build/pip/pip_failure.hpp"

#include "layers/python/requirement.hpp"

namespace graft {
namespace {

std::string project_at_start_of(std::string_view text) {
    return normalize_project_name(consume_word(text, "-_."));
}

/// Names the user's lines in place of those of the files that graft wrote.
std::string with_own_places(std::string output, const std::vector<RequirementLine>& lines) {
    std::array<std::size_t, 2> numbers{};
    for (const RequirementLine& line : lines) {
        const std::size_t number = ++numbers.at(line.is_constraint ? 1 : 0);
        const std::string file = fmt::format(
            "{}/{}", kPipDirectory, line.is_constraint ? kPipConstraints : kPipRequirements);
        output = replace_all(
            output, fmt::format("-{} {} (line {})", line.is_constraint ? 'c' : 'r', file, number),
            line.where);
        output = replace_all(output, fmt::format("line {} of {}", number, file), line.where);
    }
    return output;
}

/// `cause` is such as "a 1.0 depends on b<2", or "The user requested (constraint) b>=2".
std::string describe_cause(std::string_view cause, const std::vector<RequirementLine>& lines) {
    if (!consume_prefix(cause, "The user requested ")) {
        return std::string(cause);
    }
    const bool is_constraint = consume_prefix(cause, "(constraint) ");
    Strings places;
    for (const RequirementLine& line : lines) {
        if (line.is_constraint == is_constraint &&
            project_at_start_of(line.text) == project_at_start_of(cause) &&
            !contains(places, line.where)) {
            places.push_back(line.where);
        }
    }
    return fmt::format("{} is from {}", cause,
                       places.empty() ? "a file that pip read itself" : join(places, " or "));
}

Error pip_conflict(std::string_view explanation, const std::vector<RequirementLine>& lines) {
    constexpr std::size_t kMostShown = 12;
    Strings causes;
    for (const std::string_view cause : split_lines(explanation)) {
        causes.push_back(describe_cause(trim(cause), lines));
    }
    // pip lists every version that it tried, and the last lines have what they all ran into.
    if (causes.size() > kMostShown) {
        causes.erase(causes.begin() + kMostShown / 2, causes.end() - kMostShown / 2);
    }
    return Error::bad_input("the requirements conflict: {}", join(causes, "; "))
        .with_hint(
            "loosen one of them, or ask for another version; a 'wheel' step with 'deps: false' installs a project without what it requires");
}

}  // namespace

void require_indexes_read(std::string_view log, const IndexLogins& logins) {
    std::set<std::string_view> hosts_in_netrc;
    for (const std::string_view line : split_lines(log)) {
        if (const Cut host = cut(line, "Found credentials in netrc for "); host.found) {
            hosts_in_netrc.insert(host.after);
        }
        if (const Cut host =
                cut(cut(line, "The repository located at ").after, " is not a trusted");
            host.found) {
            throw Error::bad_input("pip would pass over {}, which is plain http",
                                   logins.masks().mask(host.before))
                .with_hint(
                    "name it in the step's 'index' or 'extra-index', or trust it with --trusted-host or PIP_TRUSTED_HOST");
        }
        const Cut failure = cut(cut(line, "Could not fetch URL ").after, ": ");
        if (!failure.found || failure.after.starts_with("404 ")) {
            continue;
        }
        // S3, which holds PyTorch's index, answers 403 for a project that it lacks.
        const bool is_forbidden = failure.after.starts_with("403 ");
        if (is_forbidden && !logins.has_login(failure.before) &&
            !hosts_in_netrc.contains(cut(cut(failure.before, "://").after, "/").before)) {
            continue;
        }
        const Secrets masks = logins.masks_for(failure.before);
        const std::string cause = without_secrets_in(
            masks.mask(fmt::format("pip cannot read {}: {}", without_secrets(failure.before),
                                   cut_last(failure.after, " - skipping").before)));
        if (is_forbidden) {
            throw Error(
                ErrorKind::Denied, cause,
                "check that the login has not expired, and may read this index; if it needs none, spell it out in the step's 'extra-index'");
        }
        throw failure.after.starts_with("401 ")
            ? Error(
                  ErrorKind::Denied, cause,
                  "put the login in the index's URL, as in https://USER:${TOKEN}@HOST/simple with 'secrets: [TOKEN]'")
            : Error(ErrorKind::Transient, cause,
                    "check the network, and 'index' and 'extra-index', which override the image's");
    }
}

std::set<std::string> warnings_of_pip(std::string_view output) {
    std::set<std::string> warnings;
    for (std::string_view line : split_lines(output)) {
        if (consume_prefix(line, "WARNING: ") &&
            (contains(line, "does not provide the extra") || contains(line, "yanked"))) {
            warnings.emplace(line);
        }
    }
    return warnings;
}

Error pip_failure(std::string output, const std::vector<RequirementLine>& lines) {
    if (const Cut conflict = cut(output, "The conflict is caused by:\n"); conflict.found) {
        return pip_conflict(cut(conflict.after, "\n\n").before, lines);
    }
    constexpr std::size_t kLongestShown = 1500;
    const std::size_t first_error = output.find("ERROR: ");
    output = first_error != std::string::npos
                 ? output.substr(first_error, kLongestShown)
                 : output.substr(output.size() - std::min(output.size(), kLongestShown));
    output = with_own_places(std::move(output), lines);
    if (const Cut missing = cut(output, "Could not find a version that satisfies the requirement ");
        missing.found) {
        const Cut parts = cut(cut(missing.after, "\n").before, " (from versions: ");
        const auto versions = split_fields(replace_all(replace_all(parts.after, ",", ""), ")", ""));
        return Error::not_found("no index has a wheel of {} for the image's Python{}", parts.before,
                                versions.empty() || versions.front() == "none"
                                    ? ""
                                    : fmt::format("; it has versions from {} to {}",
                                                  versions.front(), versions.back()))
            .with_hint(
                "check the name, the version and the index; a project that is published only as source needs a 'run' step with 'pip install'");
    }
    return Error::failed("pip failed: {}",
                         join(split_fields(replace_all(output, "ERROR: ", "")), " "));
}

}  // namespace graft
