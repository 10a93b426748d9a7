// Two runners on the C++ header. Each runs faster for pressing its two buttons in turn.
//
//     race offline | host ADDRESS | join ADDRESS

#include <cstdio>
#include <string>
#include <tickback.hpp>

using tickback::Fx;

struct Race {
    struct Input {
        std::uint8_t foot;
    };
    struct Runner {
        Fx place, speed;
        std::uint64_t last_foot;
    };
    struct State {
        Runner runners[2];
    };

    Fx goal = Fx::whole(20);

    void start(State &state, const TbSetup &) const { state = {}; }

    void step(State &state, tickback::Tick<Input> tick) const {
        for (unsigned seat = 0; seat < 2; seat++) {
            Runner &runner = state.runners[seat];
            if (tick[seat].foot != runner.last_foot) runner.speed += Fx::whole(1) / Fx::whole(8);
            runner.last_foot = tick[seat].foot;
            runner.speed -= runner.speed / Fx::whole(8);
            runner.place += runner.speed;
            if (runner.place >= goal) tick.finish(static_cast<std::uint16_t>(1 << seat));
        }
    }
};

// Stands in for the players, of whom the second is quicker.
static Race::Input bot(unsigned seat, std::uint64_t frame) {
    return {static_cast<std::uint8_t>(frame / (5 - seat) % 2)};
}

int main(int count, char **words) try {
    const std::string mode = count > 1 ? words[1] : "";
    if (count != (mode == "offline" ? 2 : 3) || (count == 3 && mode != "host" && mode != "join")) {
        std::fprintf(stderr, "usage: race offline | host ADDRESS | join ADDRESS\n");
        return 2;
    }

    Race race;
    const tickback::Game game(race, "race");
    const TbConfig config = tickback::config();
    auto match = mode == "host"   ? tickback::host(game, config, tickback::udp(words[2]))
                 : mode == "join" ? tickback::join(game, config, tickback::resolve(words[2]))
                                  : tickback::offline(game, config);

    while (!match.status().over) {
        match.update_with(tb_now(), bot);
        while (auto event = match.next_event()) {
            if (event->kind == TB_EVENT_FINISHED) std::printf("runner %d wins\n", event->seats);
            if (event->kind == TB_EVENT_ENDED) std::fprintf(stderr, "%s\n", event->text);
        }
        tb_sleep_until(match.status().next_update);
    }
    return match.status().phase != TB_PHASE_FINISHED;
} catch (const tickback::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
