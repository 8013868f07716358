"""One random-walk chain on the course's mixture, beside blackjax and emcee."""

import math

import blackjax
import emcee
import jax
import jax.numpy as jnp
import numpy as np

from course_lib.samplers import diagnostics, metropolis
from course_lib.samplers.examples import MIXTURE, log_mixture
from tests.benchmarks.harness import race

jax.config.update("jax_enable_x64", True)
SIGMA = 6.0
PARTS = list(zip(MIXTURE.weights, MIXTURE.means, MIXTURE.sds, strict=True))


def right(*chains):
    return all(abs(x.mean() - MIXTURE.mean()) < 5 * diagnostics.mcse(x.ravel()) for x in chains)


def plain(z):
    total = sum(w / sd * math.exp(-0.5 * ((z - mean) / sd) ** 2) for w, mean, sd in PARTS)
    return math.log(total) if total else -math.inf


def with_blackjax(n, generator):
    weights, means, sds = jnp.array(PARTS).T

    def log_density(z):
        return jnp.log(jnp.sum(weights / sds * jnp.exp(-0.5 * ((z - means) / sds) ** 2)))

    walk = blackjax.additive_step_random_walk.normal_random_walk(log_density, jnp.array([SIGMA]))

    def step(state, key):
        state, _ = walk.step(key, state)
        return state, state.position

    @jax.jit
    def chain(key):
        return jax.lax.scan(step, walk.init(jnp.ones(1)), jax.random.split(key, n))[1]

    return lambda: np.asarray(chain(jax.random.key(0, impl=generator)))


def with_emcee(n):
    sampler = emcee.EnsembleSampler(
        1, 1, lambda z: plain(z[0]), moves=emcee.moves.GaussianMove(SIGMA**2)
    )
    sampler.run_mcmc([[1.0]], n, skip_initial_state_check=True)
    return sampler.get_chain()


def ours(log_density, n):
    return lambda: metropolis.sample(log_density, 1.0, n, SIGMA, burn_in=0, rng=0).draws


def run():
    for n in [10_000, 1_000_000]:
        work = f"MH, compiled density, {n:,} steps"
        # Most of blackjax's time goes on JAX's default generator, so its fastest is timed too.
        for generator in ["threefry2x32", "unsafe_rbg"]:
            peer = f"blackjax, {generator} keys", with_blackjax(n, generator)
            yield race(work, ours(log_mixture, n), *peer, agree=right)
    for n in [1000, 20_000]:
        work = f"MH, plain Python density, {n:,} steps"
        yield race(work, ours(plain, n), "emcee", lambda n=n: with_emcee(n), agree=right)
