# ruff: noqa
# fmt: off
"""Wrong backward passes in many styles, after causes of the kinds reported in public.

The cases and their labels are model-written and model-labelled. A BUG comment marks a faulty line
and gives its replacement; a FIX comment gives that of another line which the mend has to change.

    args, fixed = case["inputs"]()
    check_gradients(case["forward"], case["backward"], *args, fixed=fixed)
"""
import numpy as np

CASES = []

def case(name, forward, backward, shapes, constants=lambda r: {}):
    def inputs(seed=0):
        r = np.random.default_rng(seed)
        return tuple(0.7 * r.normal(size=s) for s in shapes), constants(r)
    CASES.append(dict(name=name, forward=forward, backward=backward, inputs=inputs))

def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))

def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))

def softmax(z):
    e = np.exp(z - z.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def xor_f(syn0, syn1, X, y):
    l1 = sigmoid(np.dot(X, syn0))
    l2 = sigmoid(np.dot(l1, syn1))
    return np.sum((l2 - y) ** 2) / 2, (X, y, l1, l2, syn1)
def xor_b(g, cache):
    X, y, l1, l2, syn1 = cache
    l2_error = g * (l2 - y)
    l2_delta = l2_error * sigmoid_prime(l2)  # BUG: l2_delta = l2_error * l2 * (1 - l2)
    l1_error = l2_delta.dot(syn1.T)
    l1_delta = l1_error * sigmoid_prime(l1)  # BUG: l1_delta = l1_error * l1 * (1 - l1)
    return X.T.dot(l1_delta), l1.T.dot(l2_delta)
case("prime_of_activation_twice", xor_f, xor_b, [(3, 4), (4, 1)], lambda r: dict(X=r.normal(size=(5, 3)), y=r.random((5, 1))))

def early_f(W1, W2, X, T):
    hidden = np.tanh(X @ W1)
    pred = hidden @ W2
    return np.mean((pred - T) ** 2), dict(X=X, T=T, hidden=hidden, pred=pred, W2=W2)
def early_b(g, c):
    lr = 0.1
    W2 = c["W2"]
    grad_pred = 2 * g * (c["pred"] - c["T"]) / c["T"].size
    grad_W2 = c["hidden"].T @ grad_pred
    W2 = W2 - lr * grad_W2  # BUG: pass
    grad_hidden = grad_pred @ W2.T
    grad_W1 = c["X"].T @ (grad_hidden * (1 - c["hidden"] ** 2))
    return {"W1": grad_W1, "W2": grad_W2}
case("weight_updated_before_use", early_f, early_b, [(3, 4), (4, 2)], lambda r: dict(X=r.normal(size=(5, 3)), T=r.normal(size=(5, 2))))

def layers_f(w0, w1, w2, x):
    weights, zs, activations = [w0, w1, w2], [], [x]
    for w in weights:
        zs.append(np.dot(w, activations[-1]))
        activations.append(sigmoid(zs[-1]))
    return activations[-1], (weights, zs, activations)
def layers_b(err, cache):
    weights, zs, activations = cache
    nabla_w = [np.zeros(w.shape) for w in weights]
    delta = err * sigmoid_prime(zs[-1])
    nabla_w[-1] = np.dot(delta, activations[-2].transpose())
    for l in range(2, len(weights)):  # BUG: for l in range(2, len(weights) + 1):
        sp = sigmoid_prime(zs[-l])
        delta = np.dot(weights[-l + 1].transpose(), delta) * sp
        nabla_w[-l] = np.dot(delta, activations[-l - 1].transpose())
    return tuple(nabla_w)
case("layer_loop_stops_short", layers_f, layers_b, [(4, 3), (3, 4), (2, 3)], lambda r: dict(x=r.normal(size=(3, 1))))

def course_f(W1, b1, W2, b2, X, Y):
    Z1 = np.dot(W1, X) + b1
    A1 = np.maximum(0, Z1)
    A2 = sigmoid(np.dot(W2, A1) + b2)
    return -np.sum(Y * np.log(A2) + (1 - Y) * np.log(1 - A2)) / X.shape[1], (X, Y, Z1, A1, A2, W2)
def course_b(g, cache):
    X, Y, Z1, A1, A2, W2 = cache
    m = X.shape[1]
    grads = {}
    dZ2 = g * (A2 - Y)
    grads["W2"] = 1. / m * np.dot(dZ2, A1.T)
    grads["b2"] = 1. / m * np.sum(dZ2, axis=1, keepdims=True)
    dA1 = 1. / m * np.dot(W2.T, dZ2)  # BUG: dA1 = np.dot(W2.T, dZ2)
    dZ1 = np.multiply(dA1, np.int64(Z1 > 0))
    grads["W1"] = 1. / m * np.dot(dZ1, X.T)
    grads["b1"] = 1. / m * np.sum(dZ1, axis=1, keepdims=True)
    return grads
case("one_over_m_twice", course_f, course_b, [(4, 3), (4, 1), (1, 4), (1, 1)], lambda r: dict(X=r.normal(size=(3, 5)), Y=np.array([[1., 0, 0, 1, 1]])))

def dtanh(a):
    t = np.tanh(a)
    return (1 - t) ** 2  # BUG: return 1 - t ** 2
def helper_f(x, U, V):
    a = x @ U
    h = np.tanh(a)
    return h @ V, (x, U, V, a, h)
def helper_b(e, cache):
    x, U, V, a, h = cache
    gV = h.T @ e
    ga = (e @ V.T) * dtanh(a)
    return ga @ U.T, x.T @ ga, gV
case("tanh_helper_bracket", helper_f, helper_b, [(4, 3), (3, 5), (5, 2)])

def sample_f(W, b, X, y):
    total = 0.0
    for xi, yi in zip(X, y):
        total -= np.log(softmax(W @ xi + b)[yi])
    return total / len(X), (W, b, X, y)
def sample_b(g, cache):
    W, b, X, y = cache
    gW, gb = np.zeros_like(W), np.zeros_like(b)
    for n in range(len(X)):
        err = softmax(W @ X[n] + b)
        err[y[n]] -= 1
        gW += np.outer(err, X[n])
        gb = err  # BUG: gb += err
    return g * gW / len(X), g * gb / len(X)
case("bias_keeps_last_sample", sample_f, sample_b, [(3, 4), (3,)], lambda r: dict(X=r.normal(size=(5, 4)), y=np.array([0, 2, 1, 1, 0])))

def ce_f(W, b, X, y):
    probs = softmax(X.dot(W) + b)
    return -np.log(probs[range(len(y)), y]).mean(), (X, y, probs)
def ce_b(g, cache):
    X, y, probs = cache
    num_examples = X.shape[0]
    dscores = probs.copy()
    dscores[:, y] -= 1  # BUG: dscores[range(num_examples), y] -= 1
    dscores *= g / num_examples
    dW = np.dot(X.T, dscores)
    db = np.sum(dscores, axis=0)
    return dW, db
case("label_columns_for_entries", ce_f, ce_b, [(4, 3), (3,)], lambda r: dict(X=r.normal(size=(5, 4)), y=np.array([0, 2, 1, 1, 0])))

def jac_f(x, W):
    s = softmax(x @ W)
    return s, (x, W, s)
def jac_b(output_gradient, cache):
    x, W, s = cache
    local = output_gradient * s * (1 - s)  # BUG: local = s * (output_gradient - (output_gradient * s).sum(1, keepdims=True))
    weights_gradient = x.T @ local
    input_gradient = local @ W.T
    return input_gradient, weights_gradient
case("softmax_as_elementwise", jac_f, jac_b, [(4, 5), (5, 3)])

def svm_f(W, X, y):
    S = X.dot(W)
    M = np.maximum(0, S - S[np.arange(len(y)), y][:, None] + 1)
    M[np.arange(len(y)), y] = 0
    return M.sum() / len(y), (W, X, y)
def svm_b(g, cache):
    W, X, y = cache
    dW = np.zeros(W.shape)
    for i in range(X.shape[0]):
        scores = X[i].dot(W)
        for j in range(W.shape[1]):
            if j == y[i]:
                continue
            if scores[j] - scores[y[i]] + 1 > 0:
                dW[:, j] += X[i]
                dW[:, y[i]] += X[i]  # BUG: dW[:, y[i]] -= X[i]
    dW /= X.shape[0]
    return g * dW
case("svm_true_class_sign", svm_f, svm_b, [(4, 3)], lambda r: dict(X=r.normal(size=(5, 4)), y=np.array([0, 2, 1, 1, 0])))

def logreg_f(theta, X, y, lam):
    h = sigmoid(X @ theta)
    m = len(y)
    return (-y @ np.log(h) - (1 - y) @ np.log(1 - h)) / m + lam / (2 * m) * np.sum(theta[1:] ** 2), (theta, X, y, h, lam)
def logreg_b(g, cache):
    theta, X, y, h, lam = cache
    m = len(y)
    grad = X.T @ (h - y) / m
    grad += lam / m * theta  # BUG: grad[1:] += lam / m * theta[1:]
    return g * grad
case("intercept_regularised", logreg_f, logreg_b, [(4,)], lambda r: dict(X=r.normal(size=(6, 4)), y=np.array([0., 1, 1, 0, 1, 0]), lam=0.8))

def bn_f(x, gamma, beta):
    xmu = x - x.mean(0)
    var = (xmu ** 2).mean(0)
    sqrtvar = np.sqrt(var + 1e-5)
    ivar = 1. / sqrtvar
    xhat = xmu * ivar
    return gamma * xhat + beta, (xhat, gamma, xmu, ivar, sqrtvar)
def bn_b(dout, cache):
    xhat, gamma, xmu, ivar, sqrtvar = cache
    N, D = dout.shape
    dbeta = np.sum(dout, axis=0)
    dgamma = np.sum(dout * xhat, axis=0)
    dxhat = dout * gamma
    divar = np.sum(dxhat * xmu, axis=0)
    dxmu1 = dxhat * ivar
    dsqrtvar = -1. / sqrtvar ** 2 * divar
    dvar = 1. / sqrtvar * dsqrtvar  # BUG: dvar = 0.5 / sqrtvar * dsqrtvar
    dsq = 1. / N * np.ones((N, D)) * dvar
    dxmu2 = 2 * xmu * dsq
    dx1 = dxmu1 + dxmu2
    dmu = -np.sum(dx1, axis=0)
    dx = dx1 + dmu / N
    return dx, dgamma, dbeta
case("batchnorm_sqrt_half", bn_f, bn_b, [(5, 3), (3,), (3,)])

def ln_f(x, w, b):
    rstd = (x.var(-1, keepdims=True) + 1e-5) ** -0.5
    norm = (x - x.mean(-1, keepdims=True)) * rstd
    return norm * w + b, (norm, rstd, w)
def ln_b(dy, cache):
    norm, rstd, w = cache
    N, D = dy.shape
    dw, db = (dy * norm).sum(0), dy.sum(0)
    dn = dy * w
    dx = rstd / N * (N * dn - dn.sum(1, keepdims=True) - norm * (dn * norm).sum(1, keepdims=True))  # BUG: dx = rstd / D * (D * dn - dn.sum(1, keepdims=True) - norm * (dn * norm).sum(1, keepdims=True))
    return dx, dw, db
case("layernorm_batch_size_for_width", ln_f, ln_b, [(3, 5), (5,), (5,)])

def corr(a, k):
    p, q = k.shape
    return np.array([[np.sum(a[i:i + p, j:j + q] * k) for j in range(a.shape[1] - q + 1)] for i in range(a.shape[0] - p + 1)])
def flip_f(image, kernel):
    return corr(image, kernel), (image, kernel)
def flip_b(delta, cache):
    image, kernel = cache
    d_kernel = corr(image, delta)
    padded = np.pad(delta, kernel.shape[0] - 1)
    d_image = corr(padded, kernel)  # BUG: d_image = corr(padded, kernel[::-1, ::-1])
    return d_image, d_kernel
case("kernel_not_flipped", flip_f, flip_b, [(5, 4), (3, 3)])

def stride_f(x, w, stride, pad):
    xp = np.pad(x, pad)
    out = np.zeros((3, 3))
    for i in range(3):
        for j in range(3):
            out[i, j] = np.sum(xp[i * stride:i * stride + 3, j * stride:j * stride + 3] * w)
    return out, (xp, w, stride, pad)
def stride_b(dZ, cache):
    xp, w, stride, pad = cache
    dxp, dw = np.zeros_like(xp), np.zeros_like(w)
    for h in range(dZ.shape[0]):
        for c in range(dZ.shape[1]):
            vert_start = h  # BUG: vert_start = h * stride
            horiz_start = c  # BUG: horiz_start = c * stride
            dxp[vert_start:vert_start + 3, horiz_start:horiz_start + 3] += w * dZ[h, c]
            dw += xp[vert_start:vert_start + 3, horiz_start:horiz_start + 3] * dZ[h, c]
    return dxp[pad:-pad, pad:-pad], dw
case("conv_stride_forgotten", stride_f, stride_b, [(5, 5), (3, 3)], lambda r: dict(stride=2, pad=1))

def avg_f(A, f):
    C, H, W = A.shape
    return A.reshape(C, H // f, f, W // f, f).mean(axis=(2, 4)), (A.shape, f)
def avg_b(dP, cache):
    shape, f = cache
    dA = np.zeros(shape)
    for c, i, j in np.ndindex(*dP.shape):
        share = dP[c, i, j] / f  # BUG: share = dP[c, i, j] / (f * f)
        dA[c, i * f:(i + 1) * f, j * f:(j + 1) * f] += share
    return dA
case("avgpool_side_for_area", avg_f, avg_b, [(2, 4, 4)], lambda r: dict(f=2))

def rnn_f(Wxh, Whh, Why, xs, targets):
    hs, ps, loss = {-1: np.zeros((3, 1))}, {}, 0
    for t in range(len(xs)):
        hs[t] = np.tanh(Wxh @ xs[t] + Whh @ hs[t - 1])
        e = np.exp(Why @ hs[t])
        ps[t] = e / e.sum()
        loss += -np.log(ps[t][targets[t], 0])
    return loss, (Wxh, Whh, Why, xs, hs, ps, targets)
def rnn_b(g, cache):
    Wxh, Whh, Why, xs, hs, ps, targets = cache
    dWxh, dWhh, dWhy = np.zeros_like(Wxh), np.zeros_like(Whh), np.zeros_like(Why)
    dhnext = np.zeros_like(hs[0])
    for t in reversed(range(len(xs))):
        dy = np.copy(ps[t])
        dy[targets[t]] -= 1
        dWhy += np.dot(dy, hs[t].T)
        dh = np.dot(Why.T, dy) + dhnext
        dhraw = (1 - hs[t] * hs[t]) * dh
        dWxh += np.dot(dhraw, xs[t].T)
        dWhh += np.dot(dhraw, hs[t].T)  # BUG: dWhh += np.dot(dhraw, hs[t - 1].T)
        dhnext = np.dot(Whh.T, dhraw)
    return g * dWxh, g * dWhh, g * dWhy
case("rnn_state_of_this_step", rnn_f, rnn_b, [(3, 2), (3, 3), (4, 3)], lambda r: dict(xs=r.normal(size=(4, 2, 1)), targets=[1, 3, 0, 2]))

def seq_f(x, h0, Wx, Wh):
    h = [h0]
    for t in range(x.shape[1]):
        h.append(np.tanh(x[:, t] @ Wx + h[-1] @ Wh))
    return np.stack(h[1:], 1), (x, h, Wx, Wh)
def seq_b(dh, cache):
    x, h, Wx, Wh = cache
    dx, dWx, dWh, dprev = np.zeros_like(x), 0, 0, 0
    for t in range(x.shape[1] - 1, -1, -1):
        da = (dh[:, t] + dprev) * (1 - h[t + 1] ** 2)
        dx[:, t] = da.dot(Wx.T)
        dWx = dWx + x[:, t].T.dot(da)
        dWh = dWh + h[t].T.dot(da)
        dprev += da.dot(Wh.T)  # BUG: dprev = da.dot(Wh.T)
    return dx, dprev, dWx, dWh
case("rnn_carry_accumulated", seq_f, seq_b, [(2, 3, 2), (2, 4), (2, 4), (4, 4)])

def lstm_f(x, h, c, W):
    H = h.shape[1]
    z = np.hstack([x, h])
    a = z @ W
    i, f, o, g = sigmoid(a[:, :H]), sigmoid(a[:, H:2 * H]), sigmoid(a[:, 2 * H:3 * H]), np.tanh(a[:, 3 * H:])
    c2 = f * c + i * g
    return o * np.tanh(c2), (z, c, c2, i, f, o, g, W)
def lstm_b(dh, cache):
    z, c, c2, i, f, o, g, W = cache
    H = c.shape[1]
    dc = dh * o * (1 - np.tanh(c2) ** 2)
    di = dc * g * i * (1 - i)
    df = dc * c * f * (1 - f)
    do = dh * np.tanh(c2) * o * (1 - o)
    dg = dc * i * (1 - g ** 2)
    da = np.hstack((di, df, dg, do))  # BUG: da = np.hstack((di, df, do, dg))
    dz = da @ W.T
    return dz[:, :-H], dz[:, -H:], dc * f, z.T @ da
case("lstm_gate_order", lstm_f, lstm_b, [(3, 3), (3, 2), (3, 2), (5, 8)])

def gru_f(x, h, Wz, Wr, Wc, U):
    z, r = sigmoid(Wz @ x), sigmoid(Wr @ h)
    cand = np.tanh(Wc @ x + U @ (r * h))
    return (1 - z) * h + z * cand, (x, h, Wz, Wr, Wc, U, z, r, cand)
def gru_b(d, cache):
    x, h, Wz, Wr, Wc, U, z, r, cand = cache
    d_cand = d * z * (1 - cand ** 2)
    d_z = d * cand * z * (1 - z)  # BUG: d_z = d * (cand - h) * z * (1 - z)
    d_rh = U.T @ d_cand
    d_r = d_rh * h * r * (1 - r)
    d_h = d * (1 - z) + d_rh * r + Wr.T @ d_r
    d_x = Wz.T @ d_z + Wc.T @ d_cand
    return d_x, d_h, np.outer(d_z, x), np.outer(d_r, h), np.outer(d_cand, x), np.outer(d_cand, r * h)
case("gru_update_gate_one_term", gru_f, gru_b, [(2,), (3,), (3, 2), (3, 3), (3, 2), (3, 3)])

def att_f(Q, K, V):
    P = softmax(Q @ K.T / np.sqrt(Q.shape[1]))
    return P @ V, (Q, K, V, P)
def att_b(dO, cache):
    Q, K, V, P = cache
    dV = P.T @ dO
    dP = dO @ V.T
    dS = P * (dP - np.sum(dP * P, axis=-1, keepdims=True))
    dS = dS / np.sqrt(Q.shape[1])
    dQ = dS @ K
    dK = dS @ Q  # BUG: dK = dS.T @ Q
    return dQ, dK, dV
case("attention_key_transpose", att_f, att_b, [(4, 3), (4, 3), (4, 2)])

def emb_f(table, proj, ids):
    e = table[ids]
    return np.tanh(e @ proj), (table, proj, ids, e)
def emb_b(grad, cache):
    table, proj, ids, e = cache
    grad = grad * (1 - np.tanh(e @ proj) ** 2)
    g_proj = e.T @ grad
    g_e = grad @ proj.T
    g_table = np.zeros_like(table)
    np.add.at(g_table, np.sort(ids), g_e)  # BUG: np.add.at(g_table, ids, g_e)
    return g_table, g_proj
case("embedding_ids_sorted_alone", emb_f, emb_b, [(5, 3), (3, 2)], lambda r: dict(ids=np.array([1, 4, 1, 0, 4, 2])))

def w2v_f(centerVec, outsideVecs, o, neg):
    pos, ns = sigmoid(outsideVecs[o] @ centerVec), sigmoid(-outsideVecs[neg] @ centerVec)
    return -np.log(pos) - np.log(ns).sum(), (centerVec, outsideVecs, o, neg, pos, ns)
def w2v_b(g, cache):
    vc, U, o, neg, pos, ns = cache
    gradOutside = np.zeros(U.shape)
    gradCenter = (pos - 1) * U[o]
    gradOutside[o] = (pos - 1) * vc
    for n, k in enumerate(neg):
        gradCenter += (1 - ns[n]) * U[n]  # BUG: gradCenter += (1 - ns[n]) * U[k]
        gradOutside[k] += (1 - ns[n]) * vc
    return g * gradCenter, g * gradOutside
case("word2vec_position_for_word", w2v_f, w2v_b, [(3,), (6, 3)], lambda r: dict(o=1, neg=[4, 2, 4, 5]))

def vae_f(mu, logvar, Wd, eps, x):
    std = np.exp(0.5 * logvar)
    z = mu + std * eps
    rec = z @ Wd
    return 0.5 * np.sum((rec - x) ** 2) - 0.5 * np.sum(1 + logvar - mu ** 2 - np.exp(logvar)), (mu, logvar, Wd, eps, x, std, z, rec)
def vae_b(g, cache):
    mu, logvar, Wd, eps, x, std, z, rec = cache
    d_rec = g * (rec - x)
    d_z = d_rec @ Wd.T
    d_mu = d_z + g * mu
    d_logvar = d_z * eps  # BUG: d_logvar = d_z * eps * 0.5 * std
    d_logvar += g * 0.5 * (np.exp(logvar) - 1)
    return d_mu, d_logvar, z.T @ d_rec
case("vae_logvar_as_std", vae_f, vae_b, [(3, 2), (3, 2), (2, 4)], lambda r: dict(eps=r.normal(size=(3, 2)), x=r.random((3, 4))))

def drop_f(W1, W2, X, D1, keep_prob):
    A1 = np.tanh(W1 @ X)
    dropped = A1 * D1 / keep_prob
    return W2 @ dropped, (W2, X, D1, keep_prob, A1, dropped)
def drop_b(dZ2, cache):
    W2, X, D1, keep_prob, A1, dropped = cache
    dW2 = np.dot(dZ2, dropped.T)
    dA1 = np.dot(W2.T, dZ2)
    dA1 = dA1 * D1
    dA1 = dA1 / (1 - keep_prob)  # BUG: dA1 = dA1 / keep_prob
    dZ1 = dA1 * (1 - np.power(A1, 2))
    return np.dot(dZ1, X.T), dW2
case("dropout_rate_for_keep", drop_f, drop_b, [(4, 3), (2, 4)], lambda r: dict(X=r.normal(size=(3, 5)), D1=r.random((4, 5)) < 0.8, keep_prob=0.8))

def res_f(x, W, b):
    pre = x @ W + b
    return x + np.maximum(pre, 0), (x, W, pre)
def res_b(dout, cache):
    x, W, pre = cache
    dskip = dout.copy()
    dpre = dskip  # BUG: dpre = dskip.copy()
    dpre[pre <= 0] = 0
    dW = x.T @ dpre
    db = dpre.sum(0)
    dx = dpre @ W.T + dskip
    return dx, dW, db
case("residual_alias_masked", res_f, res_b, [(4, 3), (3, 3), (3,)])

def cos_f(u, v):
    nu, nv = np.linalg.norm(u, axis=1), np.linalg.norm(v, axis=1)
    cos = (u * v).sum(1) / (nu * nv)
    return cos, (u, v, nu[:, None], nv[:, None], cos[:, None])
def cos_b(top, cache):
    u, v, nu, nv, cos = cache
    top = top[:, None]
    du = top * (v / (nu * nv) - cos * u / nu ** 2)
    dv = top * (u / (nu * nv) - cos * v / nu ** 2)  # BUG: dv = top * (u / (nu * nv) - cos * v / nv ** 2)
    return du, dv
case("cosine_pasted_norm", cos_f, cos_b, [(4, 3), (4, 3)])

def order_f(x, Wa, Wb):
    gate, value = sigmoid(x @ Wa), np.tanh(x @ Wb)
    return gate * value, (x, Wa, Wb, gate, value)
def order_b(dy, cache):
    x, Wa, Wb, value, gate = cache  # BUG: x, Wa, Wb, gate, value = cache
    da = dy * value * gate * (1 - gate)
    db = dy * gate * (1 - value ** 2)
    dx = da @ Wa.T + db @ Wb.T
    return dx, x.T @ da, x.T @ db
case("cache_unpacked_out_of_order", order_f, order_b, [(4, 3), (3, 2), (3, 2)])

class Dense:
    def __init__(self, weights, bias):
        self.weights, self.bias = weights, bias
    def forward(self, inputs):
        self.inputs = inputs
        self.output = np.tanh(inputs @ self.weights + self.bias)
        return self.output
    def backward(self, dvalues):
        dvalues = dvalues * (1 - self.output ** 2)
        self.dweights = self.inputs.T @ dvalues
        self.dbias = dvalues.mean(axis=0)  # BUG: self.dbias = dvalues.sum(axis=0)
        return dvalues @ self.weights.T
def dense_f(x, W1, b1, W2, b2):
    net = [Dense(W1, b1), Dense(W2, b2)]
    for layer in net:
        x = layer.forward(x)
    return x, net
def dense_b(grad, net):
    for layer in reversed(net):
        grad = layer.backward(grad)
    return grad, net[0].dweights, net[0].dbias, net[1].dweights, net[1].dbias
case("layer_object_bias_mean", dense_f, dense_b, [(5, 3), (3, 4), (4,), (4, 2), (2,)])

def theta_f(Theta1, Theta2, X):
    a1 = np.c_[np.ones(len(X)), X]
    z2 = a1 @ Theta1.T
    a2 = np.c_[np.ones(len(X)), sigmoid(z2)]
    return a2 @ Theta2.T, (Theta2, a1, z2, a2)
def theta_b(d3, cache):
    Theta2, a1, z2, a2 = cache
    d2 = (d3 @ Theta2)[:, :-1]  # BUG: d2 = (d3 @ Theta2)[:, 1:]
    d2 = d2 * sigmoid_prime(z2)
    Delta1 = d2.T @ a1
    Delta2 = d3.T @ a2
    return Delta1, Delta2
case("bias_column_wrong_end", theta_f, theta_b, [(3, 3), (2, 4)], lambda r: dict(X=r.normal(size=(5, 2))))

def l2_f(x, W):
    feat = x @ W
    length = np.sqrt((feat ** 2).sum(1, keepdims=True))
    return feat / length, (x, W, feat, length)
def l2_b(top_diff, cache):
    x, W, feat, length = cache
    feat_diff = top_diff / length  # BUG: feat_diff = top_diff / length - feat * (top_diff * feat).sum(1, keepdims=True) / length ** 3
    W_diff = x.T @ feat_diff
    x_diff = feat_diff @ W.T
    return x_diff, W_diff
case("l2_norm_held_constant", l2_f, l2_b, [(4, 2), (2, 3)])
