#include "checks/cell/audit_cell.hpp"

#include "audit/audit.hpp"
#include "resolve/source_labels.hpp"
#include "runtime/process_spec.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Gives nothing for an image that graft did not build on a base.
std::optional<Image> base_of(const Image& image, Workspace& workspace) {
    const auto location = labelled_base_location(image.config);
    if (!location || !BuildRecord::find_in(image.config)) {
        return std::nullopt;
    }
    Image base =
        in_context("its base, which tells what is new", [&] { return workspace.find(*location); });
    const std::vector<Digest>& own = base.config.diff_ids();
    if (std::ranges::mismatch(own, image.config.diff_ids()).in1 != own.end()) {
        throw Error::failed("it does not start with the layers of the base that its labels name");
    }
    return base;
}

AuditReport audit_for(const Check& check, const AuditSettings& settings,
                      const CellContext& context) {
    const CheckSubject& subject = *context.subject;
    if (!subject.image) {
        throw Error::failed("the image's manifest is not at hand");
    }
    const ContainerSettings container = check.within(*context.container);
    return audit_image(
        *subject.image,
        {.settings = settings,
         .env = concatenated(ProcessDefaults().overridden(container.options.process).env,
                             container.env),
         .base = subject.base ? subject.base : base_of(*subject.image, *context.workspace),
         .trees = subject.trees},
        *context.workspace);
}

}  // namespace

CheckResult run_audit(const Check& check, const AuditSettings& settings,
                      const CellContext& context) {
    const Stopwatch stopwatch;
    CheckResult result = CheckResult::of(check, CheckStatus::Error);
    result.log = context.directory->log_for(check);
    std::string log;
    try {
        const AuditReport report = audit_for(check, settings, context);
        log = report.str() + report.summary() + "\n";
        result.status = report.passed() ? CheckStatus::Passed : CheckStatus::Failed;
        result.reason = report.passed() ? ""
                                        : fmt::format("{}; the first: {}", report.summary(),
                                                      report.findings.front().str());
        result.trusted_indexes = report.trusted_indexes;
        result.is_lazy = !report.trusted_indexes.empty();
    } catch (const Error& error) {
        result.reason = "it could not read the image: " + describe_with_hint(error);
    }
    log = context.secrets->mask(log);
    write_file(context.directory->path() / result.log, log);
    context.workspace->reporter().echo(log);
    result.reason = context.secrets->mask(result.reason);
    result.seconds = stopwatch.seconds();
    return result;
}

}  // namespace graft
