// The least that any agent can cost: a bare loop that makes lastcall's metadata requests, and runs one script on a Spot
// notice. It has no timeouts and handles no errors.
//
// usage: floor PORT SCRIPT
#include <arpa/inet.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

extern char** environ;

enum { polls_a_second = 2, slow_every = 2 * polls_a_second, maintenance_every = 60 * polls_a_second };

static struct sockaddr_in server;
static char reply[4096];

/// True if the status is 200. The reply is left in `reply`.
static int request(const char* method, const char* path, const char* header) {
  const int length =
      snprintf(reply, sizeof reply, "%s /latest/%s HTTP/1.1\r\nHost: 127.0.0.1\r\n%s\r\n\r\n", method, path, header);
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(connection, (struct sockaddr*)&server, sizeof server) != 0 || write(connection, reply, length) < 0)
    _exit(1);
  const ssize_t count = read(connection, reply, sizeof reply - 1);  // the stand-in sends each reply in one piece
  if (count <= 0) _exit(1);
  reply[count] = '\0';
  close(connection);
  return strstr(reply, " 200 ") != NULL;
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  server.sin_family = AF_INET;
  server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  server.sin_port = htons(strtol(arguments[1], NULL, 10));

  char token[256];
  request("PUT", "api/token", "X-aws-ec2-metadata-token-ttl-seconds: 21600");
  snprintf(token, sizeof token, "X-aws-ec2-metadata-token: %s", strstr(reply, "\r\n\r\n") + 4);

  pid_t script = 0;
  const struct timespec pause = {.tv_nsec = 1000 * 1000 * 1000 / polls_a_second};
  for (long poll = 0;; ++poll) {
    if (request("GET", "meta-data/spot/instance-action", token) && script == 0)
      posix_spawn(&script, arguments[2], NULL, NULL, arguments + 2, environ);
    if (poll % slow_every == 0) {
      request("GET", "meta-data/autoscaling/target-lifecycle-state", token);
      request("GET", "meta-data/events/recommendations/rebalance", token);
    }
    if (poll % maintenance_every == 0) request("GET", "meta-data/events/maintenance/scheduled", token);
    nanosleep(&pause, NULL);
  }
}
