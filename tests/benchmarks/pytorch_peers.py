"""The neural models in PyTorch, with fused Adam. Each function returns one that runs an epoch.

PyTorch gets its input ready made, off the clock: dense counts and their logs for NVDM, and padded
batches for NASM, since `nn.LSTM` is faster on a CPU with padded input than with packed.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from scratchtopics.training import bucketed_batches

torch.set_flush_denormal(True)  # or Adam's decaying moments would slow PyTorch down

H = 50


def nvdm(model, counts):
    options = model.options
    counts = torch.from_numpy(counts.astype(np.float32).toarray())
    x, weights = counts.log1p(), 1 / (counts.sum(1) + 10)
    V, K = counts.shape[1], options["n_components"]
    encoder = nn.Sequential(
        nn.Linear(V, 500), nn.ReLU(), nn.Linear(500, 500), nn.ReLU(), nn.Linear(500, 2 * K)
    )
    decoder = nn.Linear(K, V)
    optimiser = torch.optim.AdamW(
        [*encoder.parameters(), *decoder.parameters()],
        lr=options["learning_rate"],
        weight_decay=options["weight_decay"],
        fused=True,
    )

    def run():
        for rows in torch.randperm(len(counts)).split(64):
            mu, log_sigma = encoder(x.index_select(0, rows)).chunk(2, dim=1)
            sigma = log_sigma.exp()
            h = mu + sigma * torch.randn_like(mu)
            log_lik = (counts.index_select(0, rows) * decoder(h).log_softmax(1)).sum(1)
            kl = ((sigma**2 + mu**2 - 1) / 2 - log_sigma).sum(1)
            optimiser.zero_grad()
            (weights[rows] * (kl - log_lik)).mean().backward()
            optimiser.step()

    return run


def tied_nvdm(model, counts):
    counts = torch.from_numpy(counts.astype(np.float32).toarray())
    lengths, unigram = counts.sum(1, keepdim=True), counts.sum(0) / counts.sum()
    V, K, (width,) = counts.shape[1], model.n_components, model.hidden
    network = nn.Sequential(nn.Linear(K + 2, width), nn.ReLU(), nn.Linear(width, 2 * K))
    decoder, c, k = (
        nn.Linear(K, V),
        nn.Parameter(torch.full((K,), -3.0)),
        nn.Parameter(torch.zeros(K)),
    )
    params = [*network.parameters(), *decoder.parameters(), c, k]
    optimiser = torch.optim.AdamW(params, lr=model.learning_rate, fused=True)

    def run():
        for rows in torch.randperm(len(counts)).split(model.batch_size):
            v, D, R = counts.index_select(0, rows), lengths[rows], decoder.weight.detach()
            t = v @ R - D * (unigram @ R)
            inputs = torch.cat([8 * t / (D + 10), D.log1p() - 4, 20 / (D + 10)], 1)
            (m, s), precision = network(inputs).chunk(2, dim=1), 1 + D * c.exp()
            mu, log_sigma = m + (1 + k) * t / precision, s - precision.log() / 2
            sigma = log_sigma.exp()
            log_lik = (v * decoder(mu + sigma * torch.randn_like(mu)).log_softmax(1)).sum(1)
            kl = ((sigma**2 + mu**2 - 1) / 2 - log_sigma).sum(1)
            smoothing = -1e-6 * decoder.bias.log_softmax(0).sum()
            optimiser.zero_grad()
            (((kl - log_lik) / (D[:, 0] + 10)).mean() + smoothing).backward()
            optimiser.step()

    return run


def gaussian_network(n_in, width):
    layers = nn.Linear(n_in, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
    return nn.Sequential(*layers, nn.Linear(width, 2 * H))


class TorchNASM(nn.Module):
    def __init__(self, vectors):
        super().__init__()
        self.embed = nn.Embedding.from_pretrained(torch.from_numpy(vectors))
        self.question, self.answer = (nn.LSTM(H, H, 3, batch_first=True) for _ in range(2))
        self.prior, self.posterior = gaussian_network(H, H), gaussian_network(3 * H, 3 * H)
        self.label, self.w = nn.Linear(1, H), nn.Linear(H, 1, bias=False)
        self.W_h, self.W_s, self.W_a, self.W_n, self.M = (nn.Linear(H, H, False) for _ in range(5))
        self.b = nn.Parameter(torch.zeros(1))

    def forward(self, q_ids, a_ids, q_lengths, a_lengths, y):
        rows = torch.arange(len(y))
        s_q, _ = self.question(functional.dropout(self.embed(q_ids), 0.4))
        s_a, _ = self.answer(functional.dropout(self.embed(a_ids), 0.4))
        z_q, last = s_q[rows, q_lengths - 1], s_a[rows, a_lengths - 1]
        mu_p, log_p = self.prior(z_q).chunk(2, 1)
        mu_q, log_q = self.posterior(torch.cat([z_q, last, self.label(y[:, None])], 1)).chunk(2, 1)
        h = mu_q + log_q.exp() * torch.randn_like(mu_q)
        e = self.w(torch.tanh(self.W_h(h)[:, None] + self.W_s(s_a)))[..., 0]
        alpha = e.masked_fill(torch.arange(e.shape[1]) >= a_lengths[:, None], -np.inf).softmax(1)
        z_a = torch.tanh(self.W_a(torch.bmm(alpha[:, None], s_a)[:, 0]) + self.W_n(last))
        logits = (self.M(z_q) * z_a).sum(1) + self.b
        kl = ((2 * log_q).exp() + (mu_q - mu_p) ** 2) / (2 * log_p).exp() / 2 + log_p - log_q - 0.5
        return functional.binary_cross_entropy_with_logits(logits, y) + kl.sum(1).mean()


def nasm(model, pairs):
    model.fit(pairs[:100])  # for its vocabulary and vectors
    data, rng = model._encode(pairs, labelled=True), np.random.default_rng(0)
    batches = []
    for rows in bucketed_batches(data.a_lengths, 64, rng):
        ids, _, T_q, *rest = data.batch(rows)
        batches.append([torch.tensor(x) for x in (ids[:, :T_q], ids[:, T_q:], *rest)])
    network = TorchNASM(model.params["embedding"])
    optimiser = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], fused=True)

    def run():
        for batch in batches:
            optimiser.zero_grad()
            network(*batch).backward()
            optimiser.step()

    return run
