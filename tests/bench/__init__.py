"""Side-by-side comparisons. Each bench_NAME.py has a run(bench), which `./dev bench NAME` calls."""
