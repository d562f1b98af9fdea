#include "recipe/mistakes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// A file with more is hardly a recipe, and a longer list would help nobody.
constexpr std::size_t kMostMistakes = 50;

std::string with_hint_in_brackets(const Error& error) {
    return error.hint().empty() ? error.what() : fmt::format("{} ({})", error.what(), error.hint());
}

}  // namespace

SeveralMistakes::SeveralMistakes(const std::string& heading, std::vector<Error> mistakes)
    : Error(
          ErrorKind::BadInput,
          fmt::format("{}: {}", heading, join(transformed(mistakes, with_hint_in_brackets), "; ")),
          {}, mistakes.front().origin()),
      heading_(heading),
      mistakes_(std::move(mistakes)) {}

void Mistakes::add(const Value& part, const Error& error) {
    const FileLine place = error.origin().file.empty() ? part.place() : error.origin();
    // A parser meets an unknown key again, and may then name a cell before the cause.
    const auto is_same = [&](const Found& earlier) {
        return earlier.place.file == place.file && earlier.place.line == place.line &&
               cut_last(earlier.error.what(), ": ").after == cut_last(error.what(), ": ").after;
    };
    if (std::ranges::none_of(found_, is_same)) {
        found_.push_back({.place = place, .error = error});
    }
}

bool Mistakes::attempt(const Value& part, const std::function<void()>& work) {
    if (found_.size() >= kMostMistakes) {
        throw_if_any();
    }
    try {
        work();
        return true;
    } catch (const SeveralMistakes&) {
        throw;
    } catch (const FollowsFromMistake& error) {
        if (empty()) {
            add(part, error);
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::BadInput) {
            throw_if_any();
            throw;
        }
        add(part, error);
    }
    return false;
}

void Mistakes::throw_if_any() const {
    if (found_.size() == 1) {
        throw Error(found_.front().error);
    }
    if (empty()) {
        return;
    }
    std::vector<Found> sorted = found_;
    std::ranges::sort(sorted, {}, [](const Found& each) {
        return std::tuple(std::string_view(each.place.file), each.place.line,
                          std::string_view(each.error.what()));
    });
    throw SeveralMistakes(
        fmt::format("{} has {}{} mistakes", file_,
                    sorted.size() >= kMostMistakes ? "at least " : "", sorted.size()),
        transformed(sorted, &Found::error));
}

}  // namespace graft
