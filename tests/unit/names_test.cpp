#include "layers/files/image_path.hpp"
#include "registry/location.hpp"
#include "registry/remote/challenge.hpp"
#include "support/http/url.hpp"
#include "testing.hpp"
#include "upstream/git/repository.hpp"

namespace graft::testing {
namespace {

TEST_CASE("image names follow Docker's rules") {
    const auto full = [](std::string_view name) { return Location::parse(name).str(); };
    const std::string digest = "@sha256:" + std::string(64, 'a');
    CHECK(full("ubuntu") == "docker.io/library/ubuntu");
    CHECK(full("rocm/pytorch:v1.0_a-b") == "docker.io/rocm/pytorch:v1.0_a-b");
    CHECK(full("index.docker.io/ubuntu:22.04") == "docker.io/library/ubuntu:22.04");
    CHECK(full("LocalHost/a") == "localhost/a");
    CHECK(full("localhost:5000") == "docker.io/library/localhost:5000");
    CHECK(full("[::1]:5000/a__b/c---d.e:t" + digest) == "[::1]:5000/a__b/c---d.e:t" + digest);
    CHECK(full("local:docker.io/library/a:t") == "local:a:t");
    CHECK(full("oci:/some:where/dir:t") == "oci:/some:where/dir:t");
    for (const char* bad :
         {"", "ghcr.io/ROCm/x", "ROCm/x", "a___b", "a..b", "a-.b", "-a", "a-", "a//b", "a:", "a:.t",
          "a:t+1", "a@sha256:12", "host:port/a", "a b", "h.io?x=/a", "https://h.io/a"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(Location::parse(bad), Error);
    }
}

TEST_CASE("Bearer is picked from several challenges") {
    const Challenge challenge =
        parse_challenge(R"(Negotiate, Basic realm="x", BEARER realm="https://a/t?x=1", service=s ,)"
                        R"(scope="repository:a/b:pull,push")")
            .value_or(Challenge{});
    CHECK(challenge.scheme == Challenge::Scheme::Bearer);
    CHECK(challenge.realm == "https://a/t?x=1");
    CHECK(challenge.service == "s");
    CHECK(challenge.scope == "repository:a/b:pull,push");
    CHECK(parse_challenge(R"(Basic realm="a \" Bearer")").value_or(challenge).scheme ==
          Challenge::Scheme::Basic);
    CHECK_FALSE(parse_challenge("Negotiate"));
}

TEST_CASE("a URL keeps its query, and shows no secrets") {
    const Url url =
        Url::parse("https://me:pw@Host/v2/up?_state=a%2Fb").with_query("digest", "a:b&c");
    CHECK(url.str() == "https://me:pw@Host/v2/up?_state=a%2Fb&digest=a%3Ab%26c");
    CHECK(url.redacted() == "https://Host/v2/up");
    CHECK(url.resolve("/other").origin() == "https://host:443");
    CHECK_THROWS_AS(url.resolve("file:///etc/passwd"), Error);
    CHECK(Url::parse("http://127.0.0.2:1/").is_loopback());
    CHECK_FALSE(Url::parse("http://127.0.0.1.example/").is_loopback());
}

TEST_CASE("a path in an image cannot leave its directory") {
    const ImagePath base = ImagePath::parse("//a/./b/");
    CHECK((base / "c/../d").str() == "/a/b/d");
    CHECK_THROWS_AS(base / "c/../../b/d", Error);
    CHECK_THROWS_AS(base / "/c", Error);
    CHECK(base.navigate("../../../x").str() == "/x");
    CHECK(ImagePath::parse("/a/bin/t").relative_to(base / "c") == "../../bin/t");
    CHECK_FALSE(ImagePath::parse("/a/bc").is_below(base));
}

TEST_CASE("a submodule's URL may be relative, but not a path of this host") {
    const auto resolve = [](const char* parent, const char* url) {
        return GitUrl(parent, "/").submodule(url).str();
    };
    CHECK(resolve("https://host/org/a.git/", "../../other/b.git") == "https://host/other/b.git");
    CHECK(resolve("git@host:a.git", "../b.git") == "git@host:b.git");
    CHECK(resolve("/srv/a", "./b") == "/srv/a/b");
    CHECK_THROWS_AS(resolve("https://host/a", "file:///root/private"), Error);
    CHECK_THROWS_AS(resolve("https://host/a", "/root/private"), Error);
}

}  // namespace
}  // namespace graft::testing
