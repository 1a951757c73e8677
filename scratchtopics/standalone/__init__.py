"""Read these first: each paper's model, from data to updated weights, in one file of NumPy.

    nvdm                     documents, with a Gaussian latent vector and a network to infer it
    nasm                     questions and answers, where that vector steers attention
    replicated_softmax       documents, with binary units, trained by Gibbs sampling
    over_replicated_softmax  the same with a second hidden layer, and mean-field inference

Run one with `python -m scratchtopics.standalone.nvdm`, or copy it anywhere and change it. The files
repeat each other, so that none sends you elsewhere. A label such as (nvdm.2) names the same
equation here, in the chapters and in the rest of the source.
"""
