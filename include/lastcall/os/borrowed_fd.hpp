#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>

namespace lastcall::io {

/// Lets the loop wait on a descriptor that something else owns, and does not close it.
class BorrowedFd : public boost::asio::posix::stream_descriptor {
 public:
  using basic_stream_descriptor::basic_stream_descriptor;
  BorrowedFd(const BorrowedFd&) = delete;
  BorrowedFd& operator=(const BorrowedFd&) = delete;
  ~BorrowedFd() { release(); }
};

}  // namespace lastcall::io
