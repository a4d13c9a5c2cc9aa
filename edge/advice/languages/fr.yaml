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
  only_alarms: le modèle ne connaît pas les feuilles saines et ne peut donc pas dire si la culture est malade
  no_picture_yet: pas encore de photo utilisable
  no_picture_since: aucune photo utilisable depuis
  simulated: simulation
  confirmed: symptômes confirmés ({diseases})
  spreading: les symptômes s'étendent ({diseases})
  cleared: les symptômes ne sont plus visibles ({diseases})
  blind: aucune photo utilisable depuis un jour ; vérifiez la caméra

crops:
  apple: pommier
  bean: haricot
  coffee: caféier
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
      what: L'appareil ne peut pas dire si cette feuille est saine, ni ce qu'elle a.
      confirm: Regardez les deux faces de la feuille et comparez-la à celles d'autres plantes.
      now:
        - Reprenez une seule feuille en photo, d'assez près pour remplir l'image, de jour mais sans soleil direct.
        - Essayez deux ou trois autres feuilles aux marques bien nettes.
        - Ne traitez pas à cause de cette seule photo.
      adviser: Si les marques s'étendent et que le résultat reste incertain, voyez un conseiller. L'appareil ne connaît peut-être pas ce problème.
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
    scab: {name: tavelure du pommier}
    rust: {name: rouille du pommier}
    frog_eye_leaf_spot: {name: taches ocellées}
    powdery_mildew: {name: oïdium du pommier}
    complex: {name: dégâts mixtes sur les feuilles}
    multiple_diseases: {name: plusieurs maladies}
  tomato:
    early_blight: {name: alternariose}
    late_blight: {name: mildiou de la tomate}
    leaf_miner: {name: mineuse de la tomate}
    spotted_wilt_virus: {name: virus de la maladie bronzée de la tomate}
    nitrogen_deficiency: {name: carence en azote}
    potassium_deficiency: {name: carence en potassium}
    magnesium_deficiency: {name: carence en magnésium}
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

page:
  tab_crops: Cultures
  tab_check: Diagnostic
  tab_settings: Réglages
  live: En direct
  not_live: Hors ligne
  back: Retour
  close: Fermer
  save: Enregistrer
  saved: Enregistré.
  remove: Retirer
  show_more: Voir plus
  try_again: Réessayer
  search: Chercher un appareil
  just_now: à l'instant
  time_unknown: heure inconnue
  clock_wrong: horloge non réglée

  standing_diseased: Maladie détectée
  standing_possible: Maladie possible
  standing_healthy: Culture saine
  standing_unknown: État inconnu
  standing_camera: Caméra en panne
  standing_stopped: Surveillance arrêtée
  standing_blind: Ne voit pas la culture
  standing_offline: Déconnecté
  standing_silent: Ne répond pas
  standing_no_connection: Pas de connexion
  tally_diseased: Maladie
  tally_doubt: À vérifier
  tally_absent: Sans contact
  tally_healthy: Sain
  hint_absent: L'état actuel de la culture est inconnu. Vérifiez l'alimentation et le réseau de l'appareil.
  hint_no_connection: L'état actuel de la culture est inconnu.
  hint_camera: La caméra ne donne pas de photos. Vérifiez son câble.
  hint_stopped: L'appareil n'a pas de modèle en état, ou sa mémoire est pleine. Prévenez la personne qui l'a installé.
  hint_blind: Aucune photo utilisable depuis un jour. Nettoyez l'objectif et réorientez la caméra.
  hint_paused: Aucune photo n'est prise la nuit.
  last_heard: "Dernier contact :"
  no_devices: Aucun appareil ne s'est encore signalé. Chacun apparaît ici dès qu'il le fait.
  no_broker: La centrale ne joint pas les appareils. Nouvel essai…
  fault_unwritable: La centrale ne peut pas écrire sur son disque, peut-être plein. Les fiches restent à jour.
  fault_damaged: Un fichier de la centrale était endommagé et a été mis de côté. Des données peuvent manquer.
  fault_newer: Les fichiers de la centrale viennent d'un leafedge plus récent. Rien n'est enregistré avant sa mise à jour.

  latest_picture: Dernière photo
  last_picture: Dernière photo
  waiting_for_picture: En attente de la première photo
  picture: La photo
  no_picture: Pas de photo
  simulated: "Simulation : feuilles dessinées"
  heat_map: Repères
  leaf_healthy: Cette feuille semble saine
  leaf_was_healthy: Aucune maladie vue
  leaf_unsure: Incertain
  leaf_no_leaf: Aucune feuille visible
  leaf_poor_image: Photo trop mauvaise
  sure: Sûr à {percent} %
  spread: environ {percent} % des feuilles visibles
  what_to_do: Que faire

  advice_on: "Conseil : {name}"
  advice_confirm: Comment le confirmer
  advice_now: Que faire maintenant
  advice_adviser: Quand appeler un conseiller
  advice_none: Il n'y a pas encore de conseil à ce sujet. Montrez la plante à un conseiller.
  advice_in_english: Ce conseil n'existe qu'en anglais.
  advice_caution: Les conseils fournis ont été écrits par un modèle d'IA, et aucun agronome ne les a relus.

  alerts: Alertes
  alert_confirmed: "Confirmé : {diseases}"
  alert_spreading: "En progression : {diseases}"
  alert_cleared: "Plus visible : {diseases}"
  alert_blind: Aucune photo utilisable depuis un jour
  seen: Vu
  treated: Traité
  reach_page_only: Aucune alerte n'arrive sur ce téléphone quand cette page est fermée ou l'écran éteint.
  reach_ntfy: Page fermée, les alertes n'arrivent sur ce téléphone que si son appli ntfy suit le sujet de la ferme.
  reach_failing: Aucune alerte n'arrive quand cette page est fermée, car ntfy ne fonctionne pas ({error}).
  ntfy_server: Serveur ntfy
  ntfy_topic: Sujet
  test_alert: Envoyer une alerte d'essai
  test_message: Ceci est une alerte d'essai.
  test_page_only: L'essai n'a sonné que sur cette page. Pour des alertes page fermée, le propriétaire peut configurer ntfy.
  test_sent: Envoyée. Si l'appli ntfy n'a rien affiché, les alertes n'arrivent pas sur ce téléphone.
  push_silent: Plus de contact avec {devices}. Vérifiez l'alimentation et le réseau.
  push_back: "Contact rétabli : {devices}."

  is_this_right: Est-ce exact ?
  right: Exact
  wrong: Faux
  what_is_it: Qu'est-ce que c'est ?
  you_said: "Votre réponse : {answer}"
  change: Modifier
  undo: Annuler
  answer_healthy: Saine
  answer_several: Plusieurs maladies…
  answer_other: Autre chose

  check_now: Vérifier maintenant
  captured: Une nouvelle photo a été prise.
  aim: Orienter la caméra
  aim_hint: Remplissez l'image de feuilles, sans le ciel. Ces images ne sont pas conservées et ne déclenchent aucune alerte.
  aim_leaf: Feuilles visibles
  aim_sharp: Image nette
  aim_soft: "Image floue : réglez la mise au point"
  aim_near: Les feuilles sont assez grandes
  aim_far: "Les feuilles sont petites : rapprochez-la"
  aim_paused: La vue en direct est en pause.
  spots: Ignorer une zone
  spots_hint: Touchez ce qui trompe la caméra, comme une pince ou une étiquette. Touchez un cercle pour le retirer.
  spots_size: Taille du cercle
  spots_most: Il peut y avoir {count} cercles au plus.
  spots_caution: Une vraie maladie dans un cercle ne sera pas vue. Retirez les cercles si la caméra bouge.
  collected: Classer les photos
  collected_left: "Restantes : {count}"
  collected_done: Il n'y a plus de photos collectées.
  previous: Précédente
  skip: Passer
  start_again: Depuis le début

  trend_hours: Les dernières 24 heures
  trend_days: Les 14 derniers jours
  trend_diseased: Maladie
  trend_healthy: Sans maladie
  trend_declined: Incertain
  history: Historique
  whole_history: Toutes les photos
  all_pictures: Toutes
  diseased_only: Avec maladie
  no_history: Il n'y a pas encore de telles photos.
  about: Cet appareil
  about_name: Nom
  about_camera: Caméra
  about_interval: Une photo toutes les
  about_unreadable: Photos illisibles
  about_temperature: Température
  about_disk: Espace libre
  about_model: Modèle
  about_version: Version
  forget: Retirer cet appareil
  forget_sure: Retirer {name} de cette page ? Il reviendra s'il se signale à nouveau.

  crop: Culture
  check_hint: Cadrez une seule feuille, à la lumière du jour mais sans soleil direct.
  check_several: Jusqu'à six feuilles d'une même plante donnent une réponse plus sûre.
  check_private: Une photo n'est conservée que si vous dites si la réponse est exacte, et jamais avec sa position.
  take_photo: Prendre une photo
  choose_photos: Choisir des photos
  add_leaf: Ajouter une feuille
  new_plant: Une autre plante
  checking: Analyse en cours…
  this_leaf: Cette feuille
  leaves_together: "{count} feuilles ensemble"
  no_checker: Aucun appareil n'est joignable ; impossible de tester une feuille pour l'instant.

  language: Langue
  theme: Écran
  theme_auto: Auto
  theme_light: Clair
  theme_dark: Sombre
  downloads: Données
  download_history: Télécharger l'historique (CSV)
  download_photos: Télécharger les photos classées ({count})
  phones: Téléphones associés
  this_phone: Ce téléphone
  phone_seen: Utilisé le {day}
  revoke_sure: Retirer à {name} l'accès à cette page ?
  invite: Associer un autre téléphone
  invite_name: À qui est le téléphone ? (facultatif)
  invite_how: Scannez ceci avec l'autre téléphone, ou ouvrez-y {page} et tapez le code. Il sert une fois, pendant {minutes} minutes.
  pair_title: Associez ce téléphone
  pair_how: "Scannez le code QR des Réglages d'un téléphone déjà associé, ou celui de cette commande sur la centrale :"
  pair_type: Ou tapez le code
  pair: Associer
  pairing: Association…

  error_no_hub: Ce téléphone ne joint pas la centrale. Vérifiez qu'il est sur le Wi-Fi de la ferme.
  error_not_paired: Ce téléphone n'est pas associé.
  error_wrong_code: Ce code est faux, déjà utilisé ou trop ancien. Demandez-en un nouveau.
  error_too_many_phones: Trop de téléphones sont associés. Retirez-en un d'abord.
  error_no_lan: La centrale n'est pas ouverte aux téléphones. Son propriétaire peut l'ouvrir avec hub.host dans sa configuration.
  error_too_many_pages: Trop de pages sont ouvertes sur la centrale. Fermez-en une.
  error_too_often: Trop de demandes. Attendez une minute et réessayez.
  error_other_site: Cette demande ne vient pas de cette page.
  error_bad_request: La centrale n'a pas compris. Rechargez la page.
  error_offline: L'appareil est déconnecté.
  error_no_answer: L'appareil n'a pas répondu. Réessayez.
  error_device: L'appareil n'a pas pu le faire.
  error_gone: La centrale ne l'a plus.
  error_no_photo: La centrale n'a pas cette photo et ne peut pas l'obtenir de l'appareil.
  error_no_model: L'appareil n'a pas de modèle en état.
  error_other_model: Le modèle de l'appareil a changé et ne connaît pas cette réponse.
  error_labels_full: Les photos classées ont rempli leur espace. Le propriétaire peut augmenter hub.disk_mb.
  error_storage: La centrale n'a pas pu utiliser son disque, peut-être plein.
  error_too_large: Cette photo est trop grande. Prenez-en une plus petite.
  error_not_a_photo: Ce fichier n'est pas une photo, ou il est endommagé.
  error_too_many_photos: Six feuilles au plus peuvent être testées ensemble.
