#pragma once

#include <curl/curl.h>

#include <mutex>
#include <vector>

#include "support/http/message.hpp"

// The only place where libcurl moves bytes. Use HttpClient instead of including this.
namespace graft {

/// A multi handle keeps its connections open, and lets a body be pulled rather than pushed.
using Connection = Handle<CURLM, curl_multi_cleanup>;

class ConnectionPool : NonMovable {
public:
    ConnectionPool();
    Connection take();
    void give_back(Connection connection);

private:
    std::mutex mutex_;
    std::vector<Connection> idle_;
};

/// One request and its response, with no redirect or retry.
HttpResponse exchange(ConnectionPool& pool, const HttpRequest& request);

}  // namespace graft
