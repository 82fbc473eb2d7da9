from memory.embedding.runtime import race


def test_the_faster_way_is_taken_and_a_change_of_load_is_noticed(monkeypatch):
    clock, contest = [0.0], race.Race()
    monkeypatch.setattr(race, "perf_counter", lambda: clock[0])

    def paired_share(paired_seconds):
        chosen = []
        for _ in range(400):
            with contest.run(1) as is_paired:
                clock[0] += paired_seconds if is_paired else 4
            chosen.append(is_paired)
        return sum(chosen) / len(chosen)

    assert paired_share(2.5) > 0.9
    assert paired_share(12) < 0.1
    assert paired_share(2.5) > 0.75


def test_a_query_gets_the_same_vector_either_way(default_model):
    encode = default_model.encoder.encode_query
    vectors = {encode("每晚用rsync备份订单库").tobytes() for _ in range(2 * race.TRIAL_EVERY)}
    assert len(vectors) == 1
