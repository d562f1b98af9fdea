#include "publish/verdict_referrer.hpp"

#include <algorithm>

#include "registry/referrers.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr int kVerdictFormat = 1;
constexpr const char* kVerdictType = "application/vnd.graft.verdict.v1+json";
constexpr const char* kCreated = "org.opencontainers.image.created";
/// A registry lists referrers in any order, and two can be made in one second.
constexpr const char* kNumber = "graft.verdict.number";
/// "no", "once" for a pass that must not be used again, or else the key under which it may be.
constexpr const char* kPassed = "graft.verdict.passed";

constexpr const char* kRegressed = "graft.verdict.regressed";

std::uint64_t number_of(Descriptor referrer) {
    return referrer.artifact_type == kVerdictType
               ? parse_unsigned(referrer.annotations[kNumber]).value_or(0)
               : 0;
}

std::optional<Descriptor> latest_verdict(const std::vector<Descriptor>& referrers) {
    const auto latest = std::ranges::max_element(referrers, {}, number_of);
    return latest == referrers.end() || number_of(*latest) == 0 ? std::nullopt
                                                                : std::optional(*latest);
}

/// Anybody may read the document, so it names no host and no path.
Json document_of(const Verdict& verdict, const Digest& image) {
    return {{"format", kVerdictFormat},
            {"digest", image},
            {"passed", verdict.passed()},
            {"regressed", verdict.has_regressed},
            {"created", to_rfc3339(now())},
            {"digest_source", verdict.digest_unverified ? "caller" : "graft"},
            {"checks", write_verdict_rows(verdict.checks)}};
}

/// A quiet night is reported from the verdict alone, so that must hold all that the run found.
std::string passed_annotation(const Verdict& verdict, const std::optional<Digest>& key) {
    if (!verdict.passed()) {
        return "no";
    }
    return key && verdict.is_complete && !verdict.digest_unverified &&
                   std::ranges::none_of(verdict.checks, &CheckResult::has_test_properties)
               ? key->str()
               : "once";
}

}  // namespace

void attach_verdict(const Verdict& verdict, const std::optional<Digest>& key, const Image& image,
                    Repository& repository, Reporter& reporter) {
    const bool has_failure = std::ranges::any_of(verdict.checks, [](const CheckResult& check) {
        return check.gate && check.status == CheckStatus::Failed;
    });
    try {
        if (verdict.checks.empty() ||
            (!verdict.passed() &&
             (!has_failure || !repository.find_manifest({.digest = image.digest()})))) {
            return;
        }
        const std::uint64_t number =
            number_of(
                latest_verdict(find_referrers(image.digest(), repository)).value_or(Descriptor())) +
            1;
        attach({.type = kVerdictType,
                .content = pretty_json(document_of(verdict, image.digest())),
                .annotations = {{kCreated, to_rfc3339(now())},
                                {kNumber, std::to_string(number)},
                                {kRegressed, verdict.has_regressed ? "yes" : "no"},
                                {kPassed, passed_annotation(verdict, key)}}},
               image.manifest, repository);
    } catch (const Error& error) {
        reporter.warn("cannot attach the verdict: {}", error.what());
    }
}

std::optional<std::string> find_verdict(const Digest& image, Repository& repository) {
    const auto latest = latest_verdict(find_referrers(image, repository));
    return latest ? std::optional(read_attachment(*latest, repository)) : std::nullopt;
}

std::optional<std::vector<CheckResult>> find_standing_pass(const Digest& image, const Digest& key,
                                                           Repository& repository) {
    try {
        auto latest = latest_verdict(find_referrers(image, repository));
        if (!latest || latest->annotations[kPassed] != key.str()) {
            return std::nullopt;
        }
        return decode_json(read_attachment(*latest, repository), "the verdict", ErrorKind::Damaged,
                           [](const Json& json) { return read_verdict_rows(json.at("checks")); });
    } catch (const Error&) {
        return std::nullopt;  // so the checks run again
    }
}

Standing standing_of(const std::vector<Descriptor>& referrers) {
    auto latest = latest_verdict(referrers);
    if (!latest || latest->annotations[kPassed] == "no") {
        return latest ? Standing::Failed : Standing::Unchecked;
    }
    return latest->annotations[kRegressed] == "yes" ? Standing::Regressed : Standing::Passed;
}

std::optional<UnixTime> time_of_verdict(Descriptor referrer) {
    return referrer.artifact_type == kVerdictType ? parse_rfc3339(referrer.annotations[kCreated])
                                                  : std::nullopt;
}

}  // namespace graft
