#include "lastcall/os/plain_get.hpp"

#include <gmock/gmock.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <thread>

namespace lastcall::io {
namespace {

using boost::asio::ip::tcp;

/// Answers one connection with each reply, `piece` bytes at a time.
class RawServer {
 public:
  RawServer(std::vector<std::string> replies, std::size_t piece)
      : thread_([this, replies = std::move(replies), piece] {
          for (const std::string& reply : replies) answer(reply, piece);
        }) {}

  Result<Response> get(Repeat repeat = {}) {
    const Request request{.url = "http://server/", .limit = 100, .repeat = std::move(repeat)};
    Loop loop;
    return block_on(loop, plain_get(loop, {"127.0.0.1", listener_.local_endpoint().port()}, request));
  }

 private:
  void answer(std::string_view reply, std::size_t piece) {
    tcp::socket socket = listener_.accept();
    socket.set_option(tcp::no_delay{true});
    std::string request;
    boost::asio::read_until(socket, boost::asio::dynamic_buffer(request), "\r\n\r\n");
    for (boost::system::error_code error; !error && !reply.empty(); std::this_thread::sleep_for(100us))
      reply.remove_prefix(boost::asio::write(socket, boost::asio::buffer(reply.substr(0, piece)), error));
  }

  Loop loop_;
  tcp::acceptor listener_{loop_, {boost::asio::ip::address_v4::loopback(), 0}};
  std::jthread thread_;
};

TEST(PlainGet, OnlyAnIpAddressIsPolledWithoutLibcurl) {
  EXPECT_EQ(plain_address("http://192.0.2.1/path"), (Address{"192.0.2.1", 80}));
  EXPECT_EQ(plain_address("http://[2001:db8::1]:81/"), (Address{"2001:db8::1", 81}));
  for (const char* other : {"https://192.0.2.1/", "http://example.com/", "http://localhost/", "http://:80/"})
    EXPECT_FALSE(plain_address(other)) << other;
}

TEST(PlainGet, EachKindOfBodyReadsHoweverItIsCut) {
  for (const std::string rest : {"Content-Length: 5\r\n\r\nhello", "\r\nhello",
                                 "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"}) {
    for (const std::size_t piece : {1U, 7U, 1000U}) {
      const auto response = RawServer{{"HTTP/1.1 200 OK\r\n" + rest}, piece}.get();
      ASSERT_TRUE(response) << rest << ": " << response.error().message;
      EXPECT_EQ(response->body, "hello");
    }
  }
}

TEST(PlainGet, AReplyThatIsCutOffOrTooLargeFails) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  for (const std::string& reply : {std::string{}, ok, ok + "Content-Length: 5\r\n\r\nhe"})
    EXPECT_TRUE(failed_with(RawServer({reply}, 1000).get(), "network")) << reply;
  for (const std::string& reply : {ok + "Content-Length: 101\r\n\r\n", ok + "\r\n" + std::string(101, 'x'),
                                   ok + "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(200, 'x')})
    EXPECT_EQ(RawServer({reply}, 1000).get().error().message, too_large(100).message) << reply;
}

TEST(PlainGet, ARequestIsRepeatedUntilAReplyIsWanted) {
  const std::string nothing = "HTTP/1.1 404 Not Found\r\n\r\n";
  RawServer server{{nothing, nothing, "HTTP/1.1 200 OK\r\n\r\nnews"}, 1000};
  const auto response = server.get(
      [](const Response& reply) { return reply.status == 404 ? std::optional{steady_after(1ms)} : std::nullopt; });
  EXPECT_EQ(response->body, "news");
}

}  // namespace
}  // namespace lastcall::io
