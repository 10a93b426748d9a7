// A bad network on loopback, for programs that take only addresses. Machine `a` listens on port 7000 + a, and reaches
// machine `b` at 7100 + 10 * a + b. A datagram takes 25 to 55 ms, 5% are lost, and 2% come twice.

#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

enum { MACHINES = 5, ENDS = MACHINES * MACHINES, HELD = 1024 };

typedef struct {
    long long due;
    int end;
    ssize_t length;
    char bytes[1500];
} Datagram;

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(0x7f000001)}};
}

static long long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static Datagram held[HELD];
static int count;

int main(void) {
    struct pollfd ends[ENDS];
    for (int end = 0; end < ENDS; end++) {
        struct sockaddr_in address = loopback(7100 + end / MACHINES * 10 + end % MACHINES);
        ends[end] = (struct pollfd){.fd = socket(AF_INET, SOCK_DGRAM, 0), .events = POLLIN};
        if (bind(ends[end].fd, (struct sockaddr *)&address, sizeof address)) return perror("bind"), 1;
    }
    for (;;) {
        poll(ends, ENDS, count ? 1 : -1);
        for (int end = 0; end < ENDS; end++) {
            if (!ends[end].revents) continue;
            // It leaves from the port at which its receiver reaches its sender.
            Datagram new = {.end = end % MACHINES * MACHINES + end / MACHINES};
            new.length = recv(ends[end].fd, new.bytes, sizeof new.bytes, 0);
            int luck = rand() % 100;
            for (int copies = luck < 5 ? 0 : luck < 7 ? 2 : 1; copies > 0 && count < HELD && new.length >= 0; copies--) {
                new.due = milliseconds() + 25 + rand() % 31;
                held[count++] = new;
            }
        }
        for (int at = count - 1; at >= 0; at--) {
            if (held[at].due > milliseconds()) continue;
            struct sockaddr_in to = loopback(7000 + held[at].end / MACHINES);
            sendto(ends[held[at].end].fd, held[at].bytes, (size_t)held[at].length, 0, (struct sockaddr *)&to, sizeof to);
            held[at] = held[--count];
        }
    }
}
