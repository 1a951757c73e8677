# ruff: noqa
# fmt: off
"""More wrong backward passes in many styles, after causes of the kinds reported in public.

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


def relu_f(w1, w2, x, y):
    h = x.dot(w1)
    h_relu = np.maximum(h, 0)
    y_pred = h_relu.dot(w2)
    return np.square(y_pred - y).sum(), (x, y, w2, h, h_relu, y_pred)
def relu_b(g, saved):
    x, y, w2, h, h_relu, y_pred = saved
    grad_y_pred = 2.0 * g * (y_pred - y)
    grad_w2 = h_relu.T.dot(grad_y_pred)
    grad_h = grad_y_pred.dot(w2.T)
    grad_h[grad_h < 0] = 0  # BUG: grad_h[h < 0] = 0
    grad_w1 = x.T.dot(grad_h)
    return grad_w1, grad_w2
case("relu_masks_by_gradient", relu_f, relu_b, [(3, 4), (4, 2)], lambda r: dict(x=r.normal(size=(5, 3)), y=r.normal(size=(5, 2))))

def deep_f(W1, W2, W3, X):
    params, memory = {"W1": W1, "W2": W2, "W3": W3}, {"A0": X}
    for l in (1, 2, 3):
        memory["Z" + str(l)] = params["W" + str(l)] @ memory["A" + str(l - 1)]
        memory["A" + str(l)] = sigmoid(memory["Z" + str(l)])
    return memory["A3"], (params, memory)
def deep_b(dA, cache):
    params, memory = cache
    grads = {}
    for l in range(3, 0, -1):
        dZ = dA * sigmoid_prime(memory["Z" + str(l)])
        grads["W" + str(l)] = dZ @ memory["A" + str(l - 1)].T
        dA = params["W" + str(l)].T @ dA  # BUG: dA = params["W" + str(l)].T @ dZ
    return grads
case("dict_layers_pass_on_dA", deep_f, deep_b, [(4, 2), (3, 4), (2, 3)], lambda r: dict(X=r.normal(size=(2, 5))))

def leaky_slope(z, alpha):
    slope = z.copy()
    slope[slope <= 0] = alpha
    slope[slope > 0] = 1  # BUG: slope[z > 0] = 1
    return slope
def leaky_f(X, W, V):
    z = X @ W
    a = np.where(z > 0, z, 0.1 * z)
    return a @ V, (X, W, V, z, a)
def leaky_b(error, cache):
    X, W, V, z, a = cache
    hidden_error = error @ V.T
    hidden_delta = hidden_error * leaky_slope(z, 0.1)
    return hidden_delta @ W.T, X.T @ hidden_delta, a.T @ error
case("leaky_helper_overwrites_itself", leaky_f, leaky_b, [(4, 3), (3, 5), (5, 2)])

def scalar_f(wih, who, inp):
    hid = [sigmoid(sum(inp[i] * wih[i][j] for i in range(2))) for j in range(3)]
    out = np.array([sum(hid[j] * who[j][k] for j in range(3)) for k in range(2)])
    return out, (inp, hid, who)
def scalar_b(outDeltas, cache):
    inp, hid, who = cache
    changeIH, changeHO = np.zeros((2, 3)), np.zeros((3, 2))
    error = 0.0
    for j in range(3):
        slope = hid[j] * (1 - hid[j])  # BUG: slope = hid[j] * (1 - hid[j]); error = 0.0
        for k in range(2):
            error += outDeltas[k] * who[j][k]
            changeHO[j][k] = outDeltas[k] * hid[j]
        for i in range(2):
            changeIH[i][j] = error * slope * inp[i]
    return changeIH, changeHO
case("neuron_error_never_reset", scalar_f, scalar_b, [(2, 3), (3, 2)], lambda r: dict(inp=r.normal(size=2)))

def bce_f(W, b, X, Y):
    AL = sigmoid(W @ X + b)
    return -np.mean(Y * np.log(AL) + (1 - Y) * np.log(1 - AL)), (X, Y, AL)
def bce_b(g, cache):
    X, Y, AL = cache
    m = Y.shape[1]
    dAL = -np.divide(Y, AL) - np.divide(1 - Y, 1 - AL)  # BUG: dAL = -(np.divide(Y, AL) - np.divide(1 - Y, 1 - AL))
    dZ = g * dAL * AL * (1 - AL)
    dW = np.dot(dZ, X.T) / m
    db = np.sum(dZ, axis=1, keepdims=True) / m
    return dW, db
case("cross_entropy_bracket", bce_f, bce_b, [(1, 3), (1, 1)], lambda r: dict(X=r.normal(size=(3, 5)), Y=np.array([[0., 1, 1, 0, 1]])))

def late_f(W1, b1, W2, b2, X, onehot):
    H = np.tanh(X @ W1 + b1)
    P = softmax(H @ W2 + b2)
    return -np.sum(onehot * np.log(P)) / len(X), (X, H, P, W2, onehot)
def late_b(g, cache):
    X, H, P, W2, onehot = cache
    delta3 = g * (P - onehot)
    dW2 = H.T.dot(delta3)
    db2 = delta3.sum(axis=0)
    delta2 = delta3.dot(W2.T) * (1 - H ** 2)
    dW1 = X.T.dot(delta2)
    db1 = delta2.sum(axis=0)
    m = X.shape[1]  # BUG: m = X.shape[0]
    return dW1 / m, db1 / m, dW2 / m, db2 / m
case("late_scale_counts_features", late_f, late_b, [(2, 4), (4,), (4, 3), (3,)], lambda r: dict(X=r.normal(size=(5, 2)), onehot=np.eye(3)[[0, 2, 1, 1, 0]]))

def twice_f(Wh, Wo, X, T):
    hid = sigmoid(Wh @ X)
    out = softmax((Wo @ hid).T).T
    return -np.sum(T * np.log(out)), (X, T, Wo, hid, out)
def twice_b(g, cache):
    X, T, Wo, hid, out = cache
    Eo = g * (out - T)
    Eo = Eo * out * (1 - out)  # BUG: pass
    JWo = Eo @ hid.T
    Eh = hid * (1 - hid) * (Wo.T @ Eo)
    JWh = Eh @ X.T
    return JWh, JWo
case("softmax_slope_applied_again", twice_f, twice_b, [(4, 2), (3, 4)], lambda r: dict(X=r.normal(size=(2, 5)), T=np.eye(3)[:, [0, 2, 1, 1, 0]]))

def logsm_f(logits, T):
    logp = np.log(softmax(logits / T))
    return logp, (logp, T)
def logsm_b(grad_output, ctx):
    logp, T = ctx
    p = np.exp(logp)
    total = grad_output.sum(axis=0, keepdims=True)  # BUG: total = grad_output.sum(axis=1, keepdims=True)
    grad_input = grad_output - p * total
    return grad_input / T
case("log_softmax_axis", logsm_f, logsm_b, [(4, 5)], lambda r: dict(T=2.0))

def hinge_f(W, X, y, reg):
    scores = X @ W
    margins = np.maximum(0, scores - scores[np.arange(len(y)), y][:, None] + 1)
    return (margins.sum() - len(y)) / len(y) + reg * np.sum(W * W), (W, X, y, reg, margins)
def hinge_b(g, cache):
    W, X, y, reg, margins = cache
    num_train = X.shape[0]
    binary = (margins > 0).astype(float)
    row_sum = np.sum(binary, axis=1)
    binary[np.arange(num_train), y] = -row_sum  # BUG: binary[np.arange(num_train), y] -= row_sum
    dW = X.T.dot(binary) / num_train
    dW += 2 * reg * W
    return g * dW
case("svm_counts_true_class", hinge_f, hinge_b, [(4, 3)], lambda r: dict(X=r.normal(size=(6, 4)), y=np.array([0, 2, 1, 1, 0, 2]), reg=0.1))

def decay_f(W1, W2, X, Y, lambd):
    A1 = np.tanh(W1 @ X)
    E = W2 @ A1 - Y
    return (np.sum(E ** 2) + lambd * (np.sum(W1 ** 2) + np.sum(W2 ** 2))) / (2 * X.shape[1]), (W1, W2, X, A1, E, lambd)
def decay_b(g, cache):
    W1, W2, X, A1, E, lambd = cache
    m = X.shape[1]
    dW2 = 1 / m * E @ A1.T + lambd * W2  # BUG: dW2 = 1 / m * E @ A1.T + lambd / m * W2
    dZ1 = W2.T @ E * (1 - A1 ** 2)
    dW1 = 1 / m * dZ1 @ X.T + lambd * W1  # BUG: dW1 = 1 / m * dZ1 @ X.T + lambd / m * W1
    return g * dW1, g * dW2
case("decay_not_over_m_twice", decay_f, decay_b, [(4, 3), (2, 4)], lambda r: dict(X=r.normal(size=(3, 5)), Y=r.normal(size=(2, 5)), lambd=0.7))

def bn_f(X, gamma, beta):
    mu, var = X.mean(0), X.var(0)
    X_norm = (X - mu) / np.sqrt(var + 1e-5)
    return gamma * X_norm + beta, (X, X_norm, mu, var, gamma)
def bn_b(dout, cache):
    X, X_norm, mu, var, gamma = cache
    N = X.shape[0]
    X_mu = X - mu
    std_inv = 1. / np.sqrt(var + 1e-5)
    dX_norm = dout * gamma
    dvar = np.sum(dX_norm * X_mu, axis=0) * -.5 * std_inv ** 3
    dmu = np.sum(dX_norm * -std_inv, axis=0) + dvar * np.mean(-2. * X_mu, axis=0)
    dX = dX_norm * std_inv + dvar * 2 * X_mu / N  # BUG: dX = dX_norm * std_inv + dvar * 2 * X_mu / N + dmu / N
    dgamma = np.sum(dout * X_norm, axis=0)
    dbeta = np.sum(dout, axis=0)
    return dX, dgamma, dbeta
case("batchnorm_mean_path_dropped", bn_f, bn_b, [(5, 3), (3,), (3,)])

def sbn_f(x, gamma):
    N, C, H, W = x.shape
    flat = x.transpose(0, 2, 3, 1).reshape(-1, C)
    std = np.sqrt(flat.var(0) + 1e-5)
    xn = (flat - flat.mean(0)) / std
    return (gamma * xn).reshape(N, H, W, C).transpose(0, 3, 1, 2), (xn, std, gamma)
def sbn_b(dout, cache):
    xn, std, gamma = cache
    N, C, H, W = dout.shape
    d = dout.reshape(-1, C)  # BUG: d = dout.transpose(0, 2, 3, 1).reshape(-1, C)
    dgamma = (d * xn).sum(0)
    dflat = gamma / std * (d - d.mean(0) - xn * (d * xn).mean(0))
    dx = dflat.reshape(N, H, W, C).transpose(0, 3, 1, 2)
    return dx, dgamma
case("spatial_batchnorm_reshape", sbn_f, sbn_b, [(2, 3, 2, 2), (3,)])

def rms_f(x, weight):
    rms = np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-6)
    return x / rms * weight, (x, weight, rms)
def rms_b(gy, saved):
    x, weight, rms = saved
    gw = np.einsum("btd,btd->d", gy, x)  # BUG: gw = np.einsum("btd,btd->d", gy, x / rms)
    gn = gy * weight
    gx = gn / rms - x * np.mean(gn * x, axis=-1, keepdims=True) / rms ** 3
    return gx, gw
case("rmsnorm_gain_from_raw_input", rms_f, rms_b, [(2, 3, 4), (4,)])

def conv_f(x, w, b):
    xp = np.pad(x, ((0, 0), (1, 1), (1, 1)))
    out = np.zeros((len(w),) + x.shape[1:])
    for f, i, j in np.ndindex(*out.shape):
        out[f, i, j] = np.sum(xp[:, i:i + 3, j:j + 3] * w[f]) + b[f]
    return out, (xp, w)
def conv_b(dout, cache):
    xp, w = cache
    F, H, W = dout.shape
    dxp, dw = np.zeros_like(xp), np.zeros_like(w)
    db = dout.sum(axis=(1, 2))
    for f in range(F):
        for i in range(H):
            for j in range(W):
                dw[f] += xp[:, i:i + 3, j:j + 3] * dout[f, i, j]
                dxp[:, i:i + 3, j:j + 3] += w[f] * dout[f, i, j]
    dx = dxp[:, :H, :W]  # BUG: dx = dxp[:, 1:H + 1, 1:W + 1]
    return dx, dw, db
case("conv_padding_cropped_wrongly", conv_f, conv_b, [(1, 4, 3), (2, 1, 3, 3), (2,)])

def col_f(signal, filters):
    k = filters.shape[1]
    cols = np.array([signal[t:t + k] for t in range(len(signal) - k + 1)])
    return cols @ filters.T, (cols, filters, len(signal))
def col2sig(dcols, n):
    result = np.zeros(n)
    for t, row in enumerate(dcols):
        result[t:t + len(row)] = row  # BUG: result[t:t + len(row)] += row
    return result
def col_b(dy, cache):
    cols, filters, n = cache
    dfilters = dy.T @ cols
    dcols = dy @ filters
    return col2sig(dcols, n), dfilters
case("col2im_overwrites_overlap", col_f, col_b, [(8,), (2, 3)])

def pool_f(x):
    C, H, W = x.shape
    return x.reshape(C, H // 2, 2, W // 2, 2).max(axis=(2, 4)), x
def pool_b(dpool, x):
    dx = np.zeros(x.shape)
    for c in range(dpool.shape[0]):
        for row in range(dpool.shape[1]):
            for col in range(dpool.shape[2]):
                window = x[c, 2 * row:2 * row + 2, 2 * col:2 * col + 2]
                a, b = np.unravel_index(np.argmax(window), window.shape)
                dx[c, row + a, col + b] = dpool[c, row, col]  # BUG: dx[c, 2 * row + a, 2 * col + b] = dpool[c, row, col]
    return dx
case("maxpool_offset_in_output_units", pool_f, pool_b, [(2, 4, 4)])

def bptt_f(U, W, V, x):
    s = np.zeros((len(x) + 1, 3))
    for t in np.arange(len(x)):
        s[t] = np.tanh(U[:, x[t]] + W.dot(s[t - 1]))
    return s[:-1] @ V.T, (U, W, V, x, s)
def bptt_b(delta_o, cache):
    U, W, V, x, s = cache
    dLdU, dLdW, dLdV = np.zeros(U.shape), np.zeros(W.shape), np.zeros(V.shape)
    for t in np.arange(len(x))[::-1]:
        dLdV += np.outer(delta_o[t], s[t])
        delta_t = V.T.dot(delta_o[t]) * (1 - s[t] ** 2)
        for step in np.arange(0, t + 1)[::-1]:
            dLdW += np.outer(delta_t, s[step - 1])
            dLdU[:, x[step]] += delta_t
            delta_t = W.T.dot(delta_t) * (1 - s[t - 1] ** 2)  # BUG: delta_t = W.T.dot(delta_t) * (1 - s[step - 1] ** 2)
    return dLdU, dLdW, dLdV
case("bptt_outer_index_inside", bptt_f, bptt_b, [(3, 4), (3, 3), (2, 3)], lambda r: dict(x=[0, 2, 1, 3]))

def last_f(Wxh, Whh, bh, inputs):
    hs = {0: np.zeros(3)}
    for i, x in enumerate(inputs):
        hs[i + 1] = np.tanh(Wxh @ x + Whh @ hs[i] + bh)
    return hs[len(inputs)], (Wxh, Whh, inputs, hs)
def last_b(d_h, cache):
    Wxh, Whh, inputs, hs = cache
    d_Wxh = np.zeros(Wxh.shape)
    d_Whh = np.zeros(Whh.shape)
    d_bh = np.zeros(3)
    for t in range(len(inputs) - 1, 0, -1):  # BUG: for t in range(len(inputs) - 1, -1, -1):
        temp = (1 - hs[t + 1] ** 2) * d_h
        d_bh += temp
        d_Whh += np.outer(temp, hs[t])
        d_Wxh += np.outer(temp, inputs[t])
        d_h = Whh.T @ temp
    return d_Wxh, d_Whh, d_bh
case("rnn_skips_first_step", last_f, last_b, [(3, 2), (3, 3), (3,)], lambda r: dict(inputs=r.normal(size=(4, 2))))

def lstm_f(W, xs):
    h, c, z, gates = {-1: np.zeros(2)}, {-1: np.zeros(2)}, {}, {}
    for t in range(len(xs)):
        z[t] = np.concatenate([h[t - 1], xs[t]])
        a = np.split(W @ z[t], 4)
        f, i, o, g = gates[t] = sigmoid(a[0]), sigmoid(a[1]), sigmoid(a[2]), np.tanh(a[3])
        c[t] = f * c[t - 1] + i * g
        h[t] = o * np.tanh(c[t])
    return np.array([h[t] for t in range(len(xs))]), (W, c, z, gates)
def lstm_b(dhs, cache):
    W, c, z, gates = cache
    dW, dh_next, dc_next = np.zeros_like(W), np.zeros(2), np.zeros(2)
    for t in reversed(range(len(dhs))):
        f, i, o, g = gates[t]
        dh = dhs[t] + dh_next
        dc = (dh * o + dc_next) * (1 - np.tanh(c[t]) ** 2)  # BUG: dc = dh * o * (1 - np.tanh(c[t]) ** 2) + dc_next
        da = np.concatenate([dc * c[t - 1] * f * (1 - f), dc * g * i * (1 - i), dh * np.tanh(c[t]) * o * (1 - o), dc * i * (1 - g * g)])
        dW += np.outer(da, z[t])
        dh_next = (W.T @ da)[:2]
        dc_next = f * dc
    return dW
case("lstm_carry_inside_bracket", lstm_f, lstm_b, [(8, 5)], lambda r: dict(xs=r.normal(size=(4, 3))))

def gru_f(x, h_prev, Wg, Wn):
    xh = np.hstack((x, h_prev))
    r, u = np.hsplit(sigmoid(xh @ Wg), 2)
    xrh = np.hstack((x, r * h_prev))
    n = np.tanh(xrh @ Wn)
    return u * h_prev + (1 - u) * n, (h_prev, Wg, Wn, xh, xrh, r, u, n)
def gru_b(dh, cache):
    h_prev, Wg, Wn, xh, xrh, r, u, n = cache
    D = xh.shape[1] - dh.shape[1]
    dn = dh * (1 - u) * (1 - n * n)
    dWn = xh.T @ dn  # BUG: dWn = xrh.T @ dn
    dxrh = dn @ Wn.T
    dr = dxrh[:, D:] * h_prev * r * (1 - r)
    du = dh * (h_prev - n) * u * (1 - u)
    dgates = np.hstack((dr, du))
    dWg = xh.T @ dgates
    dxh = dgates @ Wg.T
    return dxh[:, :D] + dxrh[:, :D], dxh[:, D:] + dxrh[:, D:] * r + dh * u, dWg, dWn
case("gru_candidate_from_unreset_state", gru_f, gru_b, [(3, 3), (3, 2), (5, 4), (5, 2)])

def self_f(X, Wq, Wk, Wv):
    q, k, v = X @ Wq, X @ Wk, X @ Wv
    scale = q.shape[-1] ** -0.5
    att = softmax(np.where(np.tri(X.shape[1]) > 0, q @ k.swapaxes(1, 2) * scale, -1e9))
    return att @ v, (X, Wq, Wk, Wv, q, k, v, att, scale)
def self_b(dy, cache):
    X, Wq, Wk, Wv, q, k, v, att, scale = cache
    datt = dy @ v.swapaxes(1, 2)
    dv = att.swapaxes(1, 2) @ dy
    dlogits = att * (datt - (att * datt).sum(-1, keepdims=True))
    dq = dlogits @ k  # BUG: dq = dlogits @ k * scale
    dk = dlogits.swapaxes(1, 2) @ q  # BUG: dk = dlogits.swapaxes(1, 2) @ q * scale
    dX = dq @ Wq.T + dk @ Wk.T + dv @ Wv.T
    dWq, dWk, dWv = (np.einsum("btc,bth->ch", X, d) for d in (dq, dk, dv))
    return dX, dWq, dWk, dWv
case("causal_attention_scale_dropped", self_f, self_b, [(2, 3, 4), (4, 2), (4, 2), (4, 2)])

def ctx_f(enc, query):
    weights = softmax(enc @ query)
    return weights @ enc, (enc, query, weights)
def ctx_b(dcontext, cache):
    enc, query, weights = cache
    denc = np.outer(weights, dcontext)
    dweights = enc @ dcontext
    jacobian = np.diag(weights) - np.outer(weights, weights)
    dscore = jacobian @ dweights
    dquery = enc.T @ dscore
    denc = np.outer(dscore, query)  # BUG: denc += np.outer(dscore, query)
    return denc, dquery
case("encoder_states_second_use_overwrites", ctx_f, ctx_b, [(5, 3), (3,)])

def cbow_f(W_in, W_out, context, target):
    h = W_in[context].mean(axis=0)
    y = softmax(h @ W_out)
    return -np.log(y[target]), (W_in, W_out, context, target, h, y)
def cbow_b(g, cache):
    W_in, W_out, context, target, h, y = cache
    e = g * (y - np.eye(len(y))[target])
    dW_out = np.outer(h, e)
    EH = W_out @ e
    dW_in = np.zeros_like(W_in)
    for word in context:
        dW_in[word] += EH  # BUG: dW_in[word] += EH / len(context)
    return dW_in, dW_out
case("cbow_average_as_sum", cbow_f, cbow_b, [(6, 3), (3, 6)], lambda r: dict(context=[0, 3, 5, 3], target=2))

def mf_f(P, Q, ratings):
    return sum((r - P[u] @ Q[i]) ** 2 for u, i, r in ratings), (P, Q, ratings)
def mf_b(g, cache):
    P, Q, ratings = cache
    gradP = np.zeros((4, 2))
    gradQ = gradP  # BUG: gradQ = np.zeros((4, 2))
    for u, i, r in ratings:
        eui = r - np.dot(P[u], Q[i])
        gradP[u] -= 2 * eui * Q[i]
        gradQ[i] -= 2 * eui * P[u]
    return g * gradP, g * gradQ
case("factorisation_shared_buffer", mf_f, mf_b, [(4, 2), (4, 2)], lambda r: dict(ratings=[(0, 1, 3.), (1, 0, 1.), (2, 3, 2.), (3, 2, 4.), (0, 2, 2.)]))

def vae_f(Wm, Ws, Wd, x, noise):
    mean, log_sigma = x @ Wm, 0.3 * x @ Ws
    z = mean + np.exp(log_sigma) * noise
    y = sigmoid(z @ Wd)
    kl = np.sum(0.5 * (mean ** 2 + np.exp(2 * log_sigma) - 1) - log_sigma)
    return kl - np.sum(x * np.log(y) + (1 - x) * np.log(1 - y)), (Wd, x, noise, mean, log_sigma, z, y)
def vae_b(g, cache):
    Wd, x, noise, mean, log_sigma, z, y = cache
    dlogit = y - x
    dWd = z.T @ dlogit
    dz = dlogit @ Wd.T
    dmean = mean  # BUG: dmean = mean + dz
    dlog_sigma = dz * noise * np.exp(log_sigma) + np.exp(2 * log_sigma) - 1
    dWm = x.T @ dmean
    dWs = 0.3 * x.T @ dlog_sigma
    return g * dWm, g * dWs, g * dWd
case("vae_mean_gets_only_kl", vae_f, vae_b, [(4, 2), (4, 2), (2, 4)], lambda r: dict(x=r.random((3, 4)), noise=r.normal(size=(3, 2))))

def drop_f(x, W1, W2, u1, u2):
    m1, m2 = (u1 < 0.7) / 0.7, (u2 < 0.7) / 0.7
    t1 = np.tanh(x @ W1)
    t2 = np.tanh((t1 * m1) @ W2)
    return t2 * m2, (x, W1, W2, t1, t2, m1, m2)
def drop_b(dout, cache):
    x, W1, W2, t1, t2, m1, m2 = cache
    d2 = dout * m2 * (1 - t2 ** 2)
    dW2 = (t1 * m1).T @ d2
    d1 = d2 @ W2.T
    d1 *= m2  # BUG: d1 *= m1
    d1 *= 1 - t1 ** 2
    return d1 @ W1.T, x.T @ d1, dW2
case("dropout_other_layers_mask", drop_f, drop_b, [(4, 2), (2, 3), (3, 3)], lambda r: dict(u1=r.random((4, 3)), u2=r.random((4, 3))))

def stack_f(x, Ws):
    tape = []
    for W in Ws:
        branch = np.tanh(x @ W)
        tape.append((x, W, branch))
        x = x + branch
    return x, tape
def stack_b(grad, tape):
    dWs = []
    for x, W, branch in tape[::-1]:
        inner = grad * (1 - branch ** 2)
        dWs.insert(0, x.T @ inner)
        grad = inner @ W.T  # BUG: grad = grad + inner @ W.T
    return grad, np.array(dWs)
case("residual_stack_loses_skip", stack_f, stack_b, [(4, 3), (3, 3, 3)])

def wn_f(v, gain, x):
    norm = np.linalg.norm(v, axis=0)
    return x @ (gain * v / norm), (v, gain, x, norm)
def wn_b(gy, cache):
    v, gain, x, norm = cache
    gw = x.T @ gy
    ggain = np.sum(gw * v, axis=0) / norm
    gv = gain / norm * gw - gain * ggain / norm * v  # BUG: gv = gain / norm * gw - gain * ggain / norm ** 2 * v
    return gv, ggain
case("weight_norm_power", wn_f, wn_b, [(4, 3), (3,)], lambda r: dict(x=r.normal(size=(5, 4))))

class Swish:
    def __call__(self, x):
        self.x, self.s = x, sigmoid(x)
        return x * self.s
    def gradient(self, accum_grad):
        local = self.s + self.s * (1 - self.s)  # BUG: local = self.s + self.x * self.s * (1 - self.s)
        return accum_grad * local
def swish_f(X, W, w0):
    act = Swish()
    return act(X.dot(W) + w0), (X, W, act)
def swish_b(accum_grad, cache):
    X, W, act = cache
    accum_grad = act.gradient(accum_grad)
    grad_w = X.T.dot(accum_grad)
    grad_w0 = np.sum(accum_grad, axis=0, keepdims=True)
    return accum_grad.dot(W.T), grad_w, grad_w0
case("swish_object_product_rule", swish_f, swish_b, [(4, 3), (3, 2), (1, 2)])

def flat_f(nn_params, X):
    T1, T2 = nn_params[:12].reshape(4, 3), nn_params[12:].reshape(2, 4)
    a2 = np.tanh(X @ T1.T)
    return a2 @ T2.T, (X, T2, a2)
def flat_b(delta3, cache):
    X, T2, a2 = cache
    delta2 = delta3 @ T2 * (1 - a2 ** 2)
    Theta1_grad = delta2.T @ X
    Theta2_grad = delta3.T @ a2
    grad = np.concatenate([Theta1_grad.ravel(order="F"), Theta2_grad.ravel(order="F")])  # BUG: grad = np.concatenate([Theta1_grad.ravel(), Theta2_grad.ravel()])
    return grad
case("unrolled_in_column_order", flat_f, flat_b, [(20,)], lambda r: dict(X=r.normal(size=(5, 3))))
