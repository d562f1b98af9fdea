#pragma once

#include "resolve/lock.hpp"
#include "support/http/url.hpp"

namespace graft {

/// An entry of pip's installation report.
struct ChosenWheel {
    /// The name is normalised.
    std::string project;
    std::string version;
    Url url;
    /// An index may state no SHA-256.
    std::optional<Digest> digest;
    WheelOrigin origin = WheelOrigin::Needed;
    /// The values of `Requires-Dist`.
    Strings needs;

    [[nodiscard]] std::string label() const { return project + " " + version; }
};

/// The result is sorted by project. Throws if pip chose anything but a wheel at an http URL.
std::vector<ChosenWheel> parse_pip_report(std::string_view text);

}  // namespace graft
