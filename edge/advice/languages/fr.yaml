# Model-written, and not reviewed by an agronomist or a native speaker.
name: Français
months: [janv., févr., mars, avr., mai, juin, juil., août, sept., oct., nov., déc.]

# {diseases} stands in brackets, so that it needs no article, elision or agreement.
say:
  date: "{day} {month} {year}"
  date_and_time: "{date}, {time}"
  list: "{others} et {last}"
  found: symptômes détectés ({diseases})
  possible: symptômes possibles ({diseases}), à confirmer
  healthy: la culture semble saine
  was_healthy: la culture semblait saine jusqu'ici
  camera_failed: la caméra ne fonctionne pas
  model_failed: le modèle ne fonctionne pas
  outbox_failed: l'appareil ne peut pas lire ses données ; vérifiez sa carte
  only_alarms: le modèle ne connaît pas les feuilles saines et ne peut donc pas dire si la culture est malade
  no_picture_yet: pas encore de photo utilisable
  no_picture_since: aucune photo utilisable depuis
  simulated: simulation
  confirmed: symptômes confirmés ({diseases})
  spreading: les symptômes s'étendent ({diseases})
  cleared: les symptômes ne sont plus visibles ({diseases})
  blind: aucune photo utilisable depuis un jour ; vérifiez la caméra
  no_healthy_picture: pas encore de photo de feuilles saines
  view_no_leaf: la caméra ne voit pas de feuilles ; vérifiez la caméra
  view_too_far: les feuilles paraissent trop petites ; rapprochez la caméra
  view_poor_image: les photos sont trop mauvaises pour juger ; vérifiez la caméra
  view_changed: quelque chose a changé et la culture ne peut plus être jugée ; allez voir
  view_unsuited: le modèle ne convient pas à cette vue
  check_changed: quelque chose a changé et la culture ne peut plus être jugée ; allez voir
  check_possible_disease: symptômes possibles ({diseases}), mais la plupart des photos sont inutilisables ; allez voir
  ended_model_changed: surveillance arrêtée ({diseases}), car le modèle a changé ; vérifiez la culture vous-même
  ended_reset: alerte close ({diseases}), car l'appareil a été réinitialisé
  ended_withdrawn: alerte retirée ({diseases}), car elle a été signalée comme fausse

crops:
  apple: pommier
  bean: haricot
  blackgram: haricot urd
  coffee: caféier
  potato: pomme de terre
  rice: riz
  sunflower: tournesol
  tomato: tomate

advice:
  any:
    healthy:
      name: sain
      what: La photo ne montre aucune maladie connue de cet appareil. Il ne voit ni les racines, ni les autres feuilles, ni les autres maladies.
      confirm: Regardez les deux faces de feuilles jeunes et âgées, en plusieurs endroits du champ.
      now:
        - Cette photo ne donne aucune raison de traiter.
        - Parcourez le champ chaque semaine, et de nouveau après la pluie.
      adviser: Appelez un conseiller si les plantes flétrissent, jaunissent ou ne poussent plus, même si elles semblent saines sur les photos.
    unsure:
      name: résultat incertain
      what: L'appareil ne peut pas dire si cette feuille est saine, ni ce qu'elle a. C'est peut-être une maladie que le modèle ne connaît pas.
      confirm: Regardez les deux faces de la feuille et comparez-la à celles d'autres plantes.
      now:
        - Reprenez une seule feuille en photo, d'assez près pour remplir l'image, de jour mais sans soleil direct.
        - Essayez deux ou trois autres feuilles aux marques bien nettes.
        - Ne traitez pas à cause de cette seule photo.
      adviser: Si les marques s'étendent et que le résultat reste incertain, voyez un conseiller.
    no_leaf:
      name: aucune feuille visible
      what: La photo ne ressemble pas à une feuille de la culture que cet appareil connaît.
      confirm: Vérifiez que la photo montre une feuille, et que c'est la bonne culture pour cet appareil.
      now:
        - Approchez-vous pour qu'une feuille remplisse presque toute l'image.
        - Évitez autant que possible les mains, le sol et le ciel dans l'image.
        - Si la caméra est fixe, dégagez l'objectif et orientez-la de nouveau vers les feuilles.
      adviser: Si des photos nettes d'une feuille abîmée donnent toujours ce résultat, montrez la plante à un conseiller.
    poor_image:
      name: photo de mauvaise qualité
      what: La photo n'est pas assez bonne pour juger. Elle ne dit rien de la santé de la plante.
      confirm: Regardez la photo. Les nervures de la feuille doivent être visibles.
      now:
        - Essuyez l'objectif avec un chiffon doux et sec.
        - Reprenez la photo de jour, sans soleil direct et sans bouger.
      adviser: Si toutes les photos sont mauvaises, faites vérifier l'appareil par la personne qui l'a installé.
    dark:
      name: photo trop sombre
      what: Il y a trop peu de lumière pour juger la feuille. Pour une caméra fixe, c'est normal la nuit.
      confirm: Regardez la photo. La vraie couleur de la feuille doit être visible.
      now:
        - Prenez la photo de jour, dos à la lumière. Un flash ou une lampe change les couleurs.
        - Vérifiez que rien ne couvre l'objectif.
      adviser: Si les photos sont sombres même de jour, faites vérifier l'appareil par la personne qui l'a installé.
    overexposed:
      name: photo trop claire
      what: Une lumière forte a effacé les couleurs de la feuille.
      confirm: Cherchez sur la photo des zones blanches ou brillantes sur la feuille.
      now:
        - Faites de l'ombre à toute la feuille avec votre corps ou un chapeau, et coupez le flash.
        - Ne visez pas vers le soleil. Ajoutez une petite visière à une caméra fixe.
      adviser: Si les photos sont trop claires même à l'ombre, faites vérifier l'appareil par la personne qui l'a installé.
    blurred:
      name: photo floue
      what: La photo n'est pas assez nette pour montrer les petites taches.
      confirm: Regardez la photo. Les nervures et le bord de la feuille doivent être nets.
      now:
        - Essuyez la poussière et les gouttes sur l'objectif.
        - Ne bougez ni la caméra ni la feuille. Sur un téléphone, touchez la feuille à l'écran pour faire le point, et reculez un peu si elle reste floue.
        - Si la caméra est fixe, resserrez le support et vérifiez la mise au point.
      adviser: Si toutes les photos sont floues, faites vérifier l'appareil par la personne qui l'a installé.
    too_small:
      name: photo trop petite
      what: La photo contient trop peu de détails pour juger.
      confirm: Vérifiez s'il s'agit d'une miniature ou d'un morceau d'une photo plus grande.
      now:
        - Utilisez la photo d'origine, pas une miniature ni une copie reçue par messagerie.
        - Approchez-vous au lieu de zoomer, et choisissez une taille d'image plus grande dans les réglages.
      adviser: Si les photos de la caméra fixe sont trop petites, faites vérifier l'appareil par la personne qui l'a installé.
    too_far:
      name: feuilles trop éloignées
      what: Les feuilles sont trop petites sur la photo pour que leurs taches se voient.
      confirm: Regardez la photo. Vous devez pouvoir voir les nervures d'une feuille.
      now:
        - Rapprochez la caméra, ou visez moins de feuilles.
        - Pour une caméra fixe, vérifiez le cadrage après l'avoir déplacée, et serrez le support.
      adviser: Si la caméra ne peut pas être rapprochée, demandez un objectif plus serré à la personne qui a installé l'appareil.
    strange_light:
      name: lumière inhabituelle
      what: La photo est presque sans couleur ou ses couleurs sont fausses, comme sous des lampes horticoles ou en mode nuit. Une telle lumière ne permet pas de distinguer les maladies.
      confirm: Regardez la photo. Une feuille verte doit paraître verte, et non grise, rose ou violette.
      now:
        - Prenez la photo à la lumière du jour ou sous une lumière blanche, lampes colorées éteintes.
        - Coupez le mode nuit et les filtres de couleur. Pour une caméra fixe, le mode nuit est normal dans l'obscurité.
      adviser: Si les couleurs sont fausses même de jour, faites vérifier la caméra par la personne qui l'a installée.
    unfamiliar:
      name: feuille non reconnue
      what: C'est peut-être une feuille, mais elle ne ressemble pas aux photos sur lesquelles le modèle a appris. Il peut s'agir d'une autre culture, d'un autre décor ou d'une maladie qu'il ne connaît pas.
      confirm: Vérifiez que la plante est bien de la culture que cet appareil connaît. Regardez vous-même les deux faces de la feuille.
      now:
        - Reprenez une seule feuille en photo, d'assez près pour remplir l'image, de jour mais sans soleil direct.
        - Ne concluez pas de ce résultat que la plante est saine, et ne traitez pas à cause de lui.
      adviser: Montrez toute plante abîmée à un conseiller. Si la plupart des photos donnent ce résultat, demandez à la personne qui a installé l'appareil d'entraîner le modèle sur des photos de votre champ.
    only_alarms:
      name: impossible de dire si elle est malade
      what: Le modèle n'a jamais vu de feuilles saines. Il nomme donc une maladie même s'il n'y en a pas, et ce nom n'est que le plus proche qu'il connaisse.
      confirm: Regardez vous-même les deux faces de la feuille. Si elle ne porte aucune marque, ignorez ce nom.
      now:
        - Ne traitez pas à cause de ce résultat.
        - Parcourez le champ chaque semaine, car cet appareil ne peut pas le surveiller pour vous.
      adviser: Montrez les feuilles marquées à un conseiller. Demandez à la personne qui a installé l'appareil de réentraîner le modèle, en ajoutant des photos de feuilles saines.

  bean:
    angular_leaf_spot:
      name: taches anguleuses
      what: Un champignon qui tache les feuilles et les gousses par temps chaud et humide. Il survit dans les semences et les restes de haricots.
      confirm: Cherchez des taches grises ou brunes à bords droits, limitées par les nervures. Par temps humide, elles portent dessous de minuscules poils sombres.
      now:
        - N'entrez pas dans les haricots quand ils sont mouillés. Arrosez le sol, pas les feuilles.
        - Si peu de feuilles sont tachées, retirez-les et enterrez-les loin du champ. Désherbez pour laisser passer l'air.
        - Après la récolte, enfouissez bien les restes. Ne gardez pas de semences de plantes malades.
        - Cultivez ici du maïs ou une autre céréale pendant deux ans, puis semez des graines saines d'une variété résistante.
        - Si la maladie progresse encore vers la floraison, demandez à un conseiller si un fongicide autorisé est utile. Suivez l'étiquette.
      adviser: Appelez un conseiller si les taches apparaissent avant ou pendant la floraison, gagnent les gousses ou font tomber les feuilles.
    bean_rust:
      name: rouille du haricot
      what: Un champignon porté par le vent. Il se répand par temps doux, quand la rosée ou la pluie mouille les feuilles pendant des heures.
      confirm: Cherchez sous la feuille de petits points brun-rouge en relief, souvent cerclés de jaune. Ils laissent une poudre rouille sur le doigt.
      now:
        - Arrosez le sol, pas les feuilles, et n'entrez pas dans les haricots quand ils sont mouillés.
        - Si peu de feuilles sont atteintes, ramassez-les dans un sac et enterrez-les. Désherbez et arrachez les repousses de haricot.
        - Après la récolte, enfouissez bien les restes et nettoyez les tuteurs.
        - Faites ici une autre culture pendant deux ans. Choisissez une variété résistante et ne semez pas à côté de haricots plus âgés.
        - Si la rouille progresse avant le remplissage des gousses, demandez à un conseiller si un fongicide autorisé est utile. Suivez l'étiquette.
      adviser: Appelez un conseiller si la rouille apparaît avant ou pendant la floraison, ou gagne beaucoup de plantes en une semaine. Près de la récolte, elle fait peu de dégâts.

  blackgram:
    anthracnose:
      name: anthracnose du haricot urd
      what: Un champignon qui tache les feuilles, les tiges et les gousses par temps frais et humide. Il survit dans les semences et les restes de culture.
      confirm: Cherchez sur les feuilles et les gousses des taches rondes, creuses et sombres, bordées de rouge ou d'orange. Les parties très tachées se dessèchent.
      now:
        - N'entrez pas dans la culture quand elle est mouillée. Arrosez le sol, pas les feuilles.
        - Si peu de plantes sont atteintes, arrachez-les, mettez-les dans un sac et enterrez-les loin du champ.
        - Après la récolte, enfouissez bien les restes et ne gardez pas de semences de plantes malades. Cultivez ici une céréale pendant deux ans, puis semez des graines saines.
        - Si la maladie progresse encore par temps humide, demandez à un conseiller si un fongicide autorisé est utile. Suivez l'étiquette.
      adviser: Appelez un conseiller si des plantules meurent, ou si les taches gagnent les tiges ou les gousses. D'autres taches des feuilles y ressemblent.
    leaf_crinkle:
      name: frisolée du haricot urd
      what: Une maladie attribuée à un virus. Elle se transmet par les semences, et peut-être par des insectes. Les plantes malades ne guérissent pas, et les fongicides sont sans effet.
      confirm: Cherchez de jeunes feuilles plus grandes que d'habitude, gaufrées et coriaces. Les plantes peuvent rester naines et touffues, avec peu de gousses.
      now:
        - Examinez le champ chaque semaine tant que la culture est jeune. Arrachez les plantes nettement malades, mettez-les dans un sac et enterrez-les.
        - Désherbez le champ et ses bordures.
        - Ne gardez pas de semences de plantes malades. La prochaine fois, semez des graines certifiées et demandez quelles variétés résistent.
      adviser: Appelez un conseiller avant d'arracher beaucoup de plantes, et avant tout insecticide. Les insectes suceurs et les herbicides peuvent aussi friper les feuilles.
    powdery_mildew:
      name: oïdium du haricot urd
      what: Un champignon porté par le vent. Il n'a pas besoin de pluie et sévit surtout à partir de la floraison.
      confirm: Cherchez sur le dessus de la feuille des plaques blanches et farineuses qui partent au frottement. Elles couvrent ensuite la feuille, qui jaunit et tombe.
      now:
        - Dès la floraison, examinez des plantes dans tout le champ deux fois par semaine. Désherbez pour laisser passer l'air.
        - Après la récolte, enfouissez bien les restes.
        - La prochaine fois, choisissez une variété résistante et semez tôt dans la saison, pas trop serré.
        - Si la maladie progresse avant le remplissage des gousses, demandez à un conseiller si un fongicide autorisé est utile. Suivez l'étiquette.
      adviser: Appelez un conseiller si l'oïdium apparaît avant ou pendant la floraison, ou gagne les gousses. Près de la récolte, il fait moins de dégâts.
    yellow_mosaic:
      name: mosaïque jaune du haricot urd
      what: Un virus transmis par les mouches blanches. Il nuit surtout aux jeunes plantes. Les plantes malades ne guérissent pas, et les fongicides sont sans effet.
      confirm: Cherchez des plaques jaune vif mêlées de vert, d'abord sur les jeunes feuilles. Secouez une plante et guettez de minuscules insectes blancs.
      now:
        - Tant que la culture est jeune et que peu de plantes sont atteintes, arrachez-les, mettez-les dans un sac et enterrez-les.
        - Désherbez le champ et ses bordures. Surveillez les mouches blanches avec des pièges jaunes englués.
        - La prochaine fois, choisissez une variété résistante, semez loin de haricots urd ou mungo plus âgés, et entourez le champ de maïs ou de sorgho.
      adviser: Appelez aussitôt un conseiller si la maladie apparaît avant la floraison, et avant tout insecticide. Les mouches blanches résistent à beaucoup d'entre eux.

  coffee:
    miner:
      name: mineuse des feuilles du caféier
      what: La chenille d'un tout petit papillon, qui mange l'intérieur de la feuille. Elle sévit surtout par temps chaud et sec. Les fongicides sont sans effet sur elle.
      confirm: Cherchez des plaques brunes et sèches dont la peau du dessus se décolle. Dedans se trouvent des grains sombres ou de petites chenilles pâles.
      now:
        - Ouvrez quelques plaques. Si elles sont vides, les dégâts sont anciens et ne demandent aucun traitement.
        - Sur les plants et les jeunes caféiers, écrasez les chenilles dans leurs plaques.
        - Paillez pour garder le sol humide, et gardez un peu d'ombrage.
        - Gardez des plantes à fleurs pour les guêpes qui tuent les mineuses. Les insecticides qui tuent ces guêpes peuvent aggraver l'attaque.
      adviser: Appelez un conseiller si plus d'une feuille sur dix environ abrite des chenilles vivantes ou si les feuilles tombent, et avant tout insecticide.
    rust:
      name: rouille orangée du caféier
      what: Un champignon répandu par le vent, la pluie et les travailleurs. Il fait tomber les feuilles, ce qui réduit cette récolte et la suivante.
      confirm: Cherchez des taches jaunes sur le dessus de la feuille, avec dessous une poudre orange qui part au frottement.
      now:
        - Examinez des caféiers dans toute la parcelle et comptez combien de feuilles sur cent ont de la poudre. Travaillez les rangs malades en dernier, quand ils sont secs.
        - Désherbez, taillez les branches serrées et réduisez un ombrage trop dense, pour que les feuilles sèchent plus vite.
        - Nourrissez bien les caféiers, surtout les années de forte récolte.
        - Avant de replanter, demandez quelles variétés résistent encore à la rouille dans votre région.
        - Demandez conseil sur un produit au cuivre autorisé au début des pluies. Il protège les feuilles saines mais ne guérit pas les malades. Suivez l'étiquette.
      adviser: Appelez un conseiller si plus de cinq feuilles sur cent environ ont de la poudre, si les feuilles tombent ou si une variété résistante est atteinte.
    phoma:
      name: taches à phoma
      what: Un champignon des endroits frais, humides et venteux. Il entre dans les jeunes feuilles et les pousses par de petites blessures.
      confirm: Cherchez des plaques brun foncé ou noires au bord des jeunes feuilles, qui se recourbent. Le bout des pousses peut noircir et mourir.
      now:
        - Par temps sec, coupez les bouts morts jusqu'au bois sain et enterrez-les. Nettoyez la lame entre deux caféiers.
        - Abritez les jeunes plants et plantez un brise-vent du côté du vent froid.
        - Évitez l'excès d'azote, qui donne des pousses tendres.
        - Si la maladie revient à chaque saison fraîche, demandez conseil sur un fongicide autorisé vers la floraison. Suivez l'étiquette.
      adviser: Appelez un conseiller si beaucoup de pousses meurent, ou si les fleurs et les jeunes baies noircissent. D'autres maladies graves y ressemblent.
    cercospora:
      name: cercosporiose du caféier
      what: Un champignon (Cercospora) qui attaque surtout les caféiers mal nourris, en manque d'eau ou en plein soleil.
      confirm: Cherchez des taches rondes et brunes, à centre gris clair et cerclées de jaune, sans poudre orange. Les baies peuvent porter des taches sombres et creuses.
      now:
        - Paillez, désherbez et, si possible, arrosez le sol en période sèche.
        - Donnez un peu d'ombre aux plants et aux caféiers exposés, et espacez les plants pour laisser passer l'air.
        - Apportez du compost ou du fumier bien décomposé. Une analyse du sol montre s'il manque de l'azote ou du potassium.
        - Si la maladie progresse quand même, demandez conseil sur un produit au cuivre autorisé. Suivez l'étiquette.
      adviser: Appelez un conseiller si les baies sont tachées, car l'anthracnose des baies y ressemble, ou si les jeunes plants perdent leurs feuilles.

  apple:
    scab:
      name: tavelure du pommier
      what: Un champignon qui passe l'hiver dans les feuilles mortes, et infecte les jeunes feuilles et les fruits lors des pluies de printemps.
      confirm: Cherchez des taches veloutées, vert olive à noires, aux bords flous. Les fruits portent des plaques sombres et liégeuses, et peuvent se fendre.
      now:
        - Arrosez sous les arbres, jamais par-dessus.
        - Ramassez et emportez les feuilles mortes avant le printemps, ou broyez-les pour qu'elles pourrissent.
        - Taillez en hiver pour laisser passer l'air. Choisissez des variétés résistantes pour les nouveaux arbres.
        - Demandez conseil sur un soufre autorisé pour protéger les jeunes feuilles. L'huile de neem est parfois employée, mais agit moins. Suivez l'étiquette.
        - Le soufre et toute huile, neem compris, brûlent les feuilles s'ils sont appliqués à quelques semaines d'écart. Tous deux peuvent les brûler par forte chaleur.
      adviser: Appelez un conseiller si des taches apparaissent vers la floraison ou sur les fruits, ou si les feuilles tombent tôt. Un traitement n'agit qu'au bon moment.
    rust:
      name: rouille du pommier
      what: Un champignon que le vent apporte des genévriers par printemps humide. Il ne passe pas d'un pommier à l'autre.
      confirm: Cherchez sur le dessus de la feuille des taches jaune-orange vif, souvent bordées de rouge. De minuscules tubes poussent ensuite dessous.
      now:
        - Laissez les feuilles tachées sur l'arbre. Les retirer ou les traiter ne sert à rien.
        - En fin d'hiver, coupez les galles rondes et brunes de vos genévriers. Ne plantez pas de genévriers près des pommiers.
        - Choisissez des variétés résistantes pour les nouveaux arbres.
        - Si l'attaque est forte chaque année, demandez conseil sur un fongicide autorisé vers la prochaine floraison. Suivez l'étiquette.
      adviser: Appelez un conseiller si les fruits sont tachés, si les feuilles tombent tôt ou si cette rouille est nouvelle dans votre région. Certains pays exigent une déclaration.
    frog_eye_leaf_spot:
      name: taches ocellées
      what: La forme que prend la pourriture noire sur les feuilles. Ce champignon vit dans le bois mort et les fruits desséchés.
      confirm: Cherchez des taches rondes à centre beige et à bord violet, souvent sous un rameau mort ou une pomme desséchée.
      now:
        - Retirez les fruits desséchés de l'arbre et du sol, et enterrez-les.
        - Par temps sec, de préférence en hiver, coupez le bois mort ou chancreux et sortez-le du verger.
        - Arrosez en cas de sécheresse, et évitez de blesser l'écorce.
      adviser: Appelez un conseiller si des fruits pourrissent, si l'écorce du tronc ou des grosses branches se creuse, ou si les taches suivent un traitement, car une brûlure y ressemble.
    black_rot:
      name: pourriture noire du pommier
      what: Un champignon qui tache les feuilles, fait pourrir les fruits et tue l'écorce. Il vit dans le bois mort et les fruits desséchés. Sur les feuilles, on parle de taches ocellées.
      confirm: Cherchez sur les feuilles des taches rondes à centre beige et à bord violet. Les fruits ont une pourriture ferme et brune à anneaux sombres, puis se dessèchent.
      now:
        - Retirez les fruits pourris ou desséchés de l'arbre et du sol, et enterrez-les.
        - Par temps sec, de préférence en hiver, coupez le bois mort ou chancreux et sortez-le du verger.
        - Arrosez en cas de sécheresse, et évitez de blesser l'écorce et les fruits.
      adviser: Appelez un conseiller si des fruits pourrissent, si l'écorce du tronc ou des grosses branches se creuse, ou si les taches suivent un traitement, car une brûlure y ressemble.
    powdery_mildew: {name: oïdium du pommier}
    complex: {name: dégâts mixtes sur les feuilles}
    multiple_diseases: {name: plusieurs maladies}

  tomato:
    early_blight:
      name: alternariose
      what: Un champignon qui commence par les vieilles feuilles par temps chaud et humide. Il survit dans les restes de tomates et de pommes de terre.
      confirm: Cherchez sur les feuilles du bas des taches brunes et sèches, à anneaux comme une cible, entourées de jaune.
      now:
        - Quand les plantes sont sèches, retirez les feuilles tachées du bas et enterrez-les. Laissez au moins deux tiers des feuilles.
        - Tuteurez, paillez contre les éclaboussures et n'arrosez que le sol. Nourrissez bien les plantes.
        - Enlevez les restes après la récolte, et ne cultivez ici ni tomates, ni pommes de terre, ni aubergines pendant deux ou trois ans.
        - Si la maladie continue de monter, demandez conseil sur un fongicide autorisé. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller si les taches gagnent les feuilles du haut, les tiges ou les fruits. Appelez le jour même si elles sont grandes et d'aspect mouillé, car ce peut être le mildiou.
    late_blight:
      name: mildiou de la tomate
      what: Une moisissure qui peut détruire un champ de tomates ou de pommes de terre en quelques jours par temps frais et humide. Le vent la porte loin.
      confirm: Cherchez de grandes plaques gris-vert ou brunes, d'aspect mouillé, avec un duvet blanc dessous les matins humides. Les tiges et les fruits brunissent.
      now:
        - Examinez aujourd'hui chaque plant de tomate et de pomme de terre, et gardez leurs feuilles sèches. Si vous avez une serre, aérez-la.
        - Arrachez les plantes très malades, mettez-les dans un sac et enterrez-les profondément. Ne les compostez pas. Lavez ensuite mains et outils.
        - Prévenez les voisins qui cultivent des tomates ou des pommes de terre, et détruisez les repousses et les tas de déchets de pommes de terre.
        - Demandez conseil aujourd'hui sur un fongicide autorisé pour les plantes saines. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller le jour même. N'attendez pas de voir si la maladie s'étend.
    bacterial_spot:
      name: gale bactérienne de la tomate
      what: Des bactéries qui arrivent avec les semences et les plants, et se répandent par les éclaboussures et les mains par temps chaud et humide. La plupart des fongicides sont sans effet.
      confirm: Cherchez de nombreuses petites taches sombres d'aspect gras, sans anneaux, parfois bordées de jaune. Les fruits verts portent des croûtes en relief.
      now:
        - N'arrosez que le sol, et ne touchez pas les plantes mouillées. Nettoyez mains et outils entre deux rangs.
        - Ne repiquez pas de plants tachés, et ne gardez pas de semences de plantes malades.
        - Enlevez les restes après la récolte, et ne cultivez ici ni tomates, ni poivrons, ni piments pendant deux ans.
        - Demandez à un conseiller si un produit au cuivre autorisé agit encore dans votre région. Il ne guérit pas les feuilles malades. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller si les jeunes plants ou les fruits sont tachés, ou si la maladie s'étend après la pluie. D'autres taches y ressemblent et se traitent autrement.
    leaf_mold:
      name: cladosporiose de la tomate
      what: Un champignon de l'air humide et confiné. On le trouve surtout sous serre et sous tunnel, et il commence par les vieilles feuilles.
      confirm: Cherchez sur le dessus de la feuille des plaques jaune pâle aux bords flous, avec dessous un velours brun olive.
      now:
        - Ouvrez aérations et portes, taillez et espacez les plantes pour laisser passer l'air. N'arrosez que le sol, le matin.
        - Ramassez les feuilles malades du bas dans un sac et enterrez-les. Laissez au moins deux tiers des feuilles.
        - Après la récolte, enlevez les restes et nettoyez la serre et les tuteurs. La prochaine fois, choisissez une variété résistante.
        - Si la maladie progresse malgré l'aération, demandez conseil sur un fongicide autorisé. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller si elle gagne les feuilles du haut, les fleurs ou les fruits. Appelez le jour même si les plaques semblent mouillées et portent un duvet blanc, car ce peut être le mildiou.
    septoria_leaf_spot:
      name: septoriose de la tomate
      what: Un champignon que la pluie projette depuis les vieux restes de tomates. Il fait tomber les feuilles de bas en haut, mais tache rarement les fruits.
      confirm: Cherchez sur les feuilles du bas de nombreuses petites taches rondes, à centre gris et à bord sombre. Le centre porte de minuscules points noirs.
      now:
        - Quand les plantes sont sèches, retirez les feuilles tachées du bas et enterrez-les. Laissez au moins deux tiers des feuilles.
        - Tuteurez, paillez contre les éclaboussures et n'arrosez que le sol.
        - Enlevez les restes et les morelles après la récolte, et ne cultivez pas de tomates ici pendant deux ans.
        - Si la maladie continue de monter, demandez conseil sur un fongicide autorisé. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller si les taches atteignent le milieu de la plante avant que les fruits mûrissent, ou si les fruits sont tachés, ce qui évoque une autre maladie.
    spider_mites:
      name: dégâts d'acariens
      what: De minuscules acariens sucent la sève sous les feuilles. Ils se multiplient par temps chaud, sec et poussiéreux. Ce n'est pas une maladie.
      confirm: Cherchez de fines piqûres pâles et des toiles légères. Tapotez une feuille au-dessus d'un papier blanc et guettez des points qui bougent.
      now:
        - Arrosez bien les plantes. Tôt dans la journée, rincez le dessous des feuilles à l'eau.
        - Ramassez les feuilles les plus atteintes dans un sac et enterrez-les. Travaillez ces rangs en dernier, car les acariens voyagent sur les vêtements.
        - Enlevez les mauvaises herbes et les restes après la récolte. Évitez les insecticides qui tuent tous les insectes, car ils tuent aussi les ennemis des acariens.
        - S'ils progressent encore, demandez conseil sur des acariens prédateurs ou un savon autorisé. Suivez l'étiquette, car il peut brûler les feuilles par forte chaleur.
      adviser: Appelez un conseiller si des toiles couvrent le bout des pousses ou si les feuilles bronzent et sèchent, et avant tout pesticide. Les acariens résistent à beaucoup d'entre eux.
    target_spot:
      name: corynesporiose de la tomate
      what: Un champignon du temps chaud et humide. Il commence par les vieilles feuilles au cœur de la plante, et peut creuser les fruits.
      confirm: Cherchez de petites taches brunes qui forment de légers anneaux et un bord jaune. Les fruits portent des taches creuses. Seule une analyse la distingue à coup sûr de l'alternariose.
      now:
        - Quand les plantes sont sèches, retirez les feuilles tachées du bas et enterrez-les. Laissez au moins deux tiers des feuilles.
        - Tuteurez et espacez les plantes pour laisser passer l'air. Désherbez et n'arrosez que le sol.
        - Enlevez les restes après la récolte, et ne cultivez pas de tomates ici pendant trois ans. Plantez loin des tomates plus âgées, des concombres et des papayers.
        - Si la maladie continue de monter, demandez conseil sur un fongicide autorisé. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller si les fruits sont tachés ou si les feuilles tombent vite. L'alternariose et la gale bactérienne y ressemblent.
    yellow_leaf_curl_virus:
      name: virus des feuilles jaunes en cuillère de la tomate
      what: Un virus transmis par les mouches blanches. Les plantes atteintes jeunes donnent peu de fruits. Les plantes malades ne guérissent pas, et les fongicides sont sans effet.
      confirm: Cherchez des plantes rabougries aux jeunes feuilles petites, enroulées vers le haut et bordées de jaune. Cherchez dessous de minuscules insectes blancs.
      now:
        - Si peu de plantes sont atteintes, couvrez chacune d'un sac pour y enfermer les mouches blanches, puis arrachez-la et enterrez-la.
        - Désherbez le champ et ses bordures. Surveillez les mouches blanches avec des pièges jaunes englués.
        - Enlevez la culture dès la fin de la récolte. La prochaine fois, choisissez une variété résistante, élevez les plants sous un filet fin et plantez loin des vieilles tomates.
      adviser: Appelez un conseiller dès le premier soupçon, et avant d'arracher beaucoup de plantes ou d'employer un insecticide. La chaleur, les herbicides et les carences enroulent aussi les feuilles.
    mosaic_virus:
      name: virus de la mosaïque de la tomate
      what: Un virus qui se répand par les mains, les outils et les semences, et survit des années dans les restes de plantes. Les plantes malades ne guérissent pas, et aucun traitement n'agit.
      confirm: Cherchez des feuilles marbrées de vert clair et foncé, parfois étroites ou gaufrées. Les fruits peuvent mûrir inégalement. Seule une analyse peut le confirmer.
      now:
        - Travaillez les plantes malades en dernier, puis lavez mains et outils au savon. Ne manipulez pas de tabac près des plantes.
        - Arrachez les plantes nettement malades avec leurs racines, mettez-les dans un sac et enterrez-les loin du champ. Ne les compostez pas.
        - Ne gardez pas de semences de cette culture. La prochaine fois, semez ailleurs des graines certifiées d'une variété résistante, et utilisez des tuteurs propres.
      adviser: Appelez un conseiller avant d'arracher beaucoup de plantes, et aussitôt si les fruits ont des plaques brunes et rugueuses. Un virus semblable doit être déclaré dans certains pays.
    leaf_miner: {name: mineuse de la tomate}
    spotted_wilt_virus: {name: virus de la maladie bronzée de la tomate}
    nitrogen_deficiency: {name: carence en azote}
    potassium_deficiency: {name: carence en potassium}
    magnesium_deficiency: {name: carence en magnésium}

  potato:
    early_blight:
      name: alternariose de la pomme de terre
      what: Un champignon qui commence par les vieilles feuilles, surtout sur les plantes mal nourries ou en manque d'eau. Il survit dans les restes de pommes de terre et de tomates.
      confirm: Cherchez sur les feuilles du bas des taches brunes et sèches, à anneaux comme une cible, souvent limitées par les nervures.
      now:
        - Nourrissez et arrosez régulièrement. Arrosez tôt, pour que les feuilles sèchent avant la nuit.
        - Récoltez les tubercules quand leur peau est ferme, sans les meurtrir, car le champignon entre par les blessures.
        - Enlevez les restes après la récolte, et ne cultivez ici ni pommes de terre ni tomates pendant deux ou trois ans.
        - Si la maladie monte pendant que les tubercules grossissent, demandez conseil sur un fongicide autorisé. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller si les taches apparaissent avant la floraison ou gagnent les feuilles du haut. Appelez le jour même si elles sont grandes et d'aspect mouillé, car ce peut être le mildiou.
    late_blight:
      name: mildiou de la pomme de terre
      what: Une moisissure qui peut détruire un champ en quelques jours par temps frais et humide, puis faire pourrir les tubercules. Elle arrive par le vent et par les plants.
      confirm: Cherchez des plaques sombres d'aspect mouillé, souvent bordées de vert pâle, avec un duvet blanc dessous les matins humides. Les tubercules malades sont brun-rouge sous la peau.
      now:
        - Examinez tous les rangs aujourd'hui, et prévenez les voisins qui cultivent des pommes de terre ou des tomates.
        - Arrachez les premières plantes malades, mettez-les dans un sac et enterrez-les profondément. Détruisez les repousses et les tas de déchets de pommes de terre.
        - Buttez pour couvrir les tubercules. Près de la récolte, coupez et enlevez les fanes, puis attendez deux ou trois semaines pour récolter par temps sec.
        - Ne stockez que des tubercules sains et secs, et ne gardez pas de plants de ce champ. La prochaine fois, utilisez des plants certifiés d'une variété résistante.
        - Demandez conseil aujourd'hui sur un fongicide autorisé pour les plantes saines. Suivez l'étiquette, y compris le délai avant récolte.
      adviser: Appelez un conseiller le jour même. N'attendez pas de voir si la maladie s'étend.

  sunflower:
    downy_mildew: {name: mildiou du tournesol}
    gray_mold: {name: pourriture grise}
    leaf_scars: {name: cicatrices sur les feuilles}
  rice:
    bacterial_leaf_blight: {name: flétrissement bactérien du riz}
    brown_spot: {name: helminthosporiose du riz}
    leaf_smut: {name: charbon foliaire du riz}
    leaf_blast: {name: pyriculariose du riz}
    hispa: {name: dégâts d'hispe du riz}
