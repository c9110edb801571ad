# For the tests only. "spell" gives every alert that has fired so far, with the seconds of its first
# and last evaluation. Its value is the evaluations missed in between, so an expected sample
# with no value says: fired just then, without a break, and under these labels alone.
groups:
  - name: spells
    rules:
      - record: firing
        expr: time() * group without (alertstate) (ALERTS{alertstate="firing"})
      - record: evaluation
        expr: vector(1)
      - record: spell
        expr: |2
            count_values without () ("from", min_over_time(firing[2d]))
          * ignoring (from, to) group_left (to) count_values without () ("to", max_over_time(firing[2d]))
          * ignoring (from, to) group_left () (
                (max_over_time(firing[2d]) - min_over_time(firing[2d])) * scalar(count_over_time(evaluation[2d]) - 1) / time()
              + 1 - count_over_time(firing[2d])
            )
