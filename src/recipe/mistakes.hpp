#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/text/value.hpp"

namespace graft {

/// Its message has all of the mistakes on one line, for those who print it as any other error.
class SeveralMistakes final : public Error {
public:
    SeveralMistakes(const std::string& heading, std::vector<Error> mistakes);

    [[nodiscard]] const std::string& heading() const { return heading_; }
    [[nodiscard]] std::span<const Error> mistakes() const { return mistakes_; }

private:
    std::string heading_;
    std::vector<Error> mistakes_;
};

/// Gathers a recipe's mistakes, so that its writer can fix them all in one go.
class Mistakes {
public:
    explicit Mistakes(std::string file) : file_(std::move(file)) {}

    /// `part` gives the error its place in the list, if the error has no line of its own.
    void add(const Value& part, const Error& error);
    /// Runs `work`, which reads `part`, and returns false if that met bad input.
    bool attempt(const Value& part, const std::function<void()>& work);
    [[nodiscard]] bool empty() const { return found_.empty(); }
    /// Throws a single mistake as it is, and more of them as `SeveralMistakes`.
    void throw_if_any() const;

private:
    struct Found {
        FileLine place;
        Error error;
    };

    std::string file_;
    std::vector<Found> found_;
};

}  // namespace graft
