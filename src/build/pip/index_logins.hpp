#pragma once

#include "resolve/pinned_recipe.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// The variables by which the host's own pip finds its indexes.
inline constexpr std::array kHostIndexVariables{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"};

/// The secrets in a step's requirements: its declared variables, and the logins and tokens in its
/// URLs and in those of the host's indexes. A lock has none of them.
class IndexLogins {
public:
    IndexLogins(const Requirements& wanted, const std::vector<RequirementLine>& lines);

    /// Fills in each `${NAME}` that the step declares.
    [[nodiscard]] std::string expand(std::string text) const;
    /// Gives a wheel's URL the login, and any query, that the step knows for it.
    [[nodiscard]] Url complete(const Url& url) const;
    /// Throws if the path of a wheel's URL has one of the secrets.
    void require_fit_for_lock(const Url& url) const;
    /// Whether the URL of a project's page has a login, or a token that the step does not spell
    /// out.
    [[nodiscard]] bool has_login(std::string_view page) const;
    [[nodiscard]] const Secrets& masks() const { return masks_; }
    /// Adds the tokens in a page's URL, since only pip knows the indexes that the image names.
    [[nodiscard]] Secrets masks_for(std::string_view page) const;

private:
    [[nodiscard]] Strings unstated_tokens(std::string_view text) const;

    EnvList variables_;
    /// The step's indexes and requirements, without their logins.
    std::string stated_openly_;
    std::vector<Url> urls_;
    Secrets masks_;
    /// Short logins are left out here, since a project's name may hold one by chance.
    Secrets unfit_for_lock_;
};

}  // namespace graft
