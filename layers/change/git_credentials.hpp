#pragma once

#include "layers/change/source_tree.hpp"

namespace graft {

/// Whether the path is in a `.git`, or is the file in which git stores passwords.
bool is_gits_own(const ImagePath& path);

/// Takes out of a copied directory the logins that git keeps, as CI systems leave them in a
/// checkout: `.git-credentials`, extra headers, credential helpers, and the passwords in URLs.
/// `top` is the directory's own name, which may be `.git`.
void remove_git_credentials(SourceTree& tree, std::string_view top = {});

}  // namespace graft
