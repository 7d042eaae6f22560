# Each step is made of few-shot episodes, whose queries are classified by prototypes.
defaults: [sgd, _self_]
episodic:
  way: 5
  shot: 1
  queries: 5 # for each class
  per_step: 1 # episodes, over all devices together; batch_size then serves validation alone
  logit_scale: 10.0 # of the cosine between a query and a prototype
  method_weight: 1.0 # of the method's own losses; 0 gives a plain prototypical network
