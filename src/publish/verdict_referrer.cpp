#include "publish/verdict_referrer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "registry/referrers.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

constexpr int kVerdictFormat = 1;
constexpr const char* kVerdictType = "application/vnd.graft.verdict.v1+json";
/// A registry lists referrers in any order, and two can be made in one second.
constexpr const char* kNumber = "graft.verdict.number";
/// The fingerprint of the suite, if it passed.
constexpr const char* kPassed = "graft.verdict.passed";

std::uint64_t number_of(Descriptor referrer) {
    return referrer.artifact_type == kVerdictType
               ? parse_unsigned(referrer.annotations[kNumber]).value_or(0)
               : 0;
}

std::optional<Descriptor> latest_verdict(const Digest& image, Repository& repository) {
    const std::vector<Descriptor> referrers = find_referrers(image, repository);
    const auto latest = std::ranges::max_element(referrers, {}, number_of);
    return latest == referrers.end() || number_of(*latest) == 0 ? std::nullopt
                                                                : std::optional(*latest);
}

/// Anybody may read it, so it names no host and no path.
Json document_of(const Verdict& verdict, const Digest& image) {
    Json checks = Json::array();
    for (const CheckResult& check : verdict.checks) {
        checks.push_back({{"name", check.name},
                          {"cell", check.cell},
                          {"architecture", check.architecture},
                          {"status", to_string(check.status)},
                          {"metrics", check.metrics},
                          {"known_bad", check.known_bad}});
    }
    return {{"format", kVerdictFormat},
            {"digest", image.str()},
            {"passed", verdict.passed()},
            {"created", to_rfc3339(now())},
            {"digest_source", verdict.rests_on_callers_word ? "caller" : "graft"},
            {"checks", checks}};
}

}  // namespace

void attach_verdict(const Verdict& verdict, const Digest& fingerprint, const Image& image,
                    Repository& repository, Reporter& reporter) {
    const bool has_failure = std::ranges::any_of(verdict.checks, [](const CheckResult& check) {
        return check.gate && check.status == CheckStatus::Failed;
    });
    const auto write = [&] {
        if (verdict.checks.empty() ||
            (!verdict.passed() &&
             (!has_failure || !repository.find_manifest({.digest = image.digest()})))) {
            return;
        }
        const std::uint64_t number =
            number_of(latest_verdict(image.digest(), repository).value_or(Descriptor())) + 1;
        attach({.type = kVerdictType,
                .content = pretty_json(document_of(verdict, image.digest())),
                .annotations = {{"org.opencontainers.image.created", to_rfc3339(now())},
                                {kNumber, std::to_string(number)},
                                {kPassed, verdict.passed() ? fingerprint.str() : "no"}}},
               image.manifest, repository);
    };
    best_effort(write, [&](const Error& error) {
        reporter.warn(fmt::format("cannot attach the verdict: {}", error.what()));
    });
}

std::optional<std::string> find_verdict(const Digest& image, Repository& repository) {
    const auto latest = latest_verdict(image, repository);
    return latest ? std::optional(read_attachment(*latest, repository)) : std::nullopt;
}

bool has_passed_before(const Digest& image, const Digest& fingerprint, Repository& repository) {
    Descriptor latest;
    best_effort([&] { latest = latest_verdict(image, repository).value_or(latest); },
                [](const Error& /*then the checks run again*/) {});
    return latest.annotations[kPassed] == fingerprint.str();
}

}  // namespace graft
