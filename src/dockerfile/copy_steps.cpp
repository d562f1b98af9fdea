#include "dockerfile/copy_steps.hpp"

#include "dockerfile/values.hpp"
#include "support/http/url.hpp"
#include "support/text/encoding.hpp"
#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string_view address_in(std::string_view source) {
    return source.substr(0, source.find_first_of("?#"));
}

bool is_git_source(std::string_view source) {
    const std::string_view address = address_in(source);
    if (Url::is_http(source)) {
        return address.ends_with(".git");
    }
    const Cut user = cut(cut(address, "/").before, "@");
    return address.starts_with("git://") || address.starts_with("ssh://") ||
           (is_word(user.before, "-_") && contains(user.after, ':'));
}

/// Reads `URL#REF:DIRECTORY`, or the same and more as a query.
FromGit parse_git_source(std::string_view source, std::string checksum, bool keeps_git) {
    const Cut fragment = cut(cut(source, "#").after, ":");
    OptionList query(cut(cut(source, "#").before, "?").after, '&');
    query.change_values(percent_decode);
    std::string ref = query.take({"ref"}).value_or(std::string(fragment.before));
    if (const auto tag = query.take({"tag"})) {
        ref = "refs/tags/" + *tag;
    } else if (const auto branch = query.take({"branch"})) {
        ref = "refs/heads/" + *branch;
    }
    keeps_git = query.take_switch({"keep-git-dir"}).value_or(keeps_git);
    const auto commit = query.take({"checksum", "commit"});
    if (commit && !checksum.empty() && *commit != checksum) {
        throw Error::bad_input("--checksum and the URL name different commits");
    }
    FromGit git{.checkout = {.url = std::string(address_in(source)),
                             .ref = ref.empty() ? "HEAD" : ref,
                             .submodules = query.take_switch({"submodules"}).value_or(true),
                             .history = keeps_git ? GitHistory::Shallow : GitHistory::None,
                             .accepts_lfs_pointers = true},
                .directory = ImagePath().navigate(
                    query.take({"subdir"}).value_or(std::string(fragment.after))),
                .checksum = commit.value_or(std::move(checksum))};
    query.require_all_taken();
    if (!git.checksum.empty() && !is_lower_hex(git.checksum)) {
        throw Error::bad_input("the checksum of a git repository is a commit's id, or its start");
    }
    return git;
}

class CopyTranslator {
public:
    CopyTranslator(const Instruction& copy, const InstructionScope& scope)
        : copy_(&copy), scope_(&scope) {}

    /// Gives the steps with nothing but their origins and patterns.
    [[nodiscard]] std::vector<AddStep> sources() const {
        std::vector<AddStep> steps;
        bool is_last_local = false;
        for (const std::string& word : std::span(copy_->words).first(copy_->words.size() - 1)) {
            if (!copy_->is_list && is_here_document(word)) {
                continue;
            }
            const std::string source = scope_->expand(word);
            const bool is_local = !is_remote_source(source);
            if (!std::exchange(is_last_local, is_local) || !is_local) {
                steps.push_back({.from = is_local ? local_origin() : remote_origin(source)});
            }
            steps.back().choice.patterns.push_back(is_local ? source
                                                            : without_secrets(address_in(source)));
        }
        if (!copy_->documents.empty()) {
            steps.push_back(inline_step());
        }
        if (!flag("checksum").empty() &&
            (copy_->words.size() != 2 || is_last_local || !copy_->documents.empty())) {
            throw Error::bad_input(
                "--checksum takes one source, which is a URL or a git repository");
        }
        return steps;
    }

    void complete(AddStep& step) const {
        const std::string to = scope_->expand(copy_->words.back());
        step.target = {
            .path = scope_->workdir.navigate(to),
            .is_directory = to.empty() || to == "." || to.ends_with('/') || to.ends_with("/."),
            .owner = with_numeric_group(flag("chown"))};
        if (const std::string mode = flag("chmod"); !mode.empty()) {
            step.target.mode = FileMode::parse(mode);
        }
        step.target.is_linked =
            is_on("link").value_or(false) && !step.target.mode;  // as in BuildKit
        step.choice.exclusions = transformed(copy_->repeated_flag("exclude"), scope_->expand);
        step.choice.keeps_parents = is_on("parents").value_or(false);
        step.is_add = copy_->keyword == Keyword::Add;
        step.unpack = is_on("unpack");
    }

private:
    [[nodiscard]] std::string flag(const char* name) const {
        return scope_->expand(copy_->flag(name));
    }

    [[nodiscard]] std::optional<bool> is_on(const char* name) const {
        return copy_->flags.contains(name) ? std::optional(parse_boolean(flag(name)))
                                           : std::nullopt;
    }

    [[nodiscard]] AddStep::Origin local_origin() const {
        const FileOrigin origin =
            copy_->flags.contains("from") ? scope_->find_origin(flag("from")) : FromContext();
        return std::visit([](const auto& each) { return AddStep::Origin(each); }, origin);
    }

    [[nodiscard]] AddStep::Origin remote_origin(const std::string& source) const {
        if (copy_->keyword != Keyword::Add) {
            throw Error::bad_input("COPY takes neither a URL nor a git repository")
                .with_hint("use ADD");
        }
        const std::string checksum = flag("checksum");
        if (is_git_source(source)) {
            return parse_git_source(source, checksum, is_on("keep-git-dir").value_or(false));
        }
        return FromUrl{.url = Url::parse(source).str(),
                       .checksum = checksum.empty() ? std::nullopt
                                                    : std::optional(in_context("--checksum", [&] {
                                                          return Digest::parse(checksum);
                                                      }))};
    }

    [[nodiscard]] AddStep inline_step() const {
        std::vector<InlineFile> files;
        Strings names;
        for (const HereDocument& document : copy_->documents) {
            files.push_back({.name = document.name,
                             .text = document.expands ? scope_->expand_document(document.text())
                                                      : document.text()});
            names.push_back("<<" + document.name);
        }
        return {.from = std::move(files), .choice = {.patterns = std::move(names)}};
    }

    const Instruction* copy_;
    const InstructionScope* scope_;
};

}  // namespace

std::vector<AddStep> copy_steps(const Instruction& copy, const InstructionScope& scope) {
    const CopyTranslator translator(copy, scope);
    std::vector<AddStep> steps = translator.sources();
    for (AddStep& step : steps) {
        translator.complete(step);
    }
    return steps;
}

void require_right_sources(const Instruction& copy) {
    const Expand unquote = [](std::string word) {
        std::erase_if(word, [](char c) { return contains("\"'", c); });
        return word;
    };
    const InstructionScope anywhere{
        .expand = unquote,
        .expand_document = unquote,
        .find_origin = [](const std::string& /*name*/) { return FromContext(); }};
    static_cast<void>(CopyTranslator(copy, anywhere).sources());
}

bool is_remote_source(std::string_view source) {
    return Url::is_http(source) || is_git_source(source);
}

}  // namespace graft
